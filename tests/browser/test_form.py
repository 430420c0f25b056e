"""The designer's form for one resource in Chromium, against a real server."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import launched
from tests.browser.drafting import Drafting
from tests.browser.scenery import MARKUP
from tests.support.fleet import Fleet
from tradewind.sandbox.fleet import Sandbox

pytestmark = pytest.mark.slow

TEMPLATE = """\
Parameters:
  Stage: {Type: String}
Resources:
  Dead:
    Type: AWS::SQS::Queue
  Jobs:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: jobs  # as billing knows it
      Tags: &tags [{Key: team, Value: pay}]
  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
      Colour: red
      Tags: *tags
  Login:
    Type: Kubernetes::Object
    Properties:
      Cluster: !Ref Stage
      Manifest:
        apiVersion: v1
        kind: Secret
        metadata: {name: !GetAtt Jobs.QueueName}
        stringData:
          token: abc
"""


@pytest.fixture(scope="module")
def world():
    with Sandbox() as sandbox, launched() as browser:
        yield SimpleNamespace(api=Fleet(sandbox, sandbox.start_server()).api, browser=browser)


class Form:
    def __init__(self, tab, resource, text=TEMPLATE):
        self.designer, self.keyboard = Drafting(tab).open({"a.yaml": text}), tab.page.keyboard
        self.root, self.dialog = tab.page.locator(".resource-form"), tab.dialog
        self.designer.box(resource).click()

    def field(self, name):
        return self.root.locator(".control, .key").and_(self.root.get_by_label(name, exact=True))

    def row(self, path):
        return self.root.locator(f'[data-path$=".{path}."]')

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def enter(self, name, text):
        self.field(name).fill(text)
        self.keyboard.press("Enter")

    def pick(self, *names):
        for name in names:
            self.dialog.get_by_role("combobox").fill(name)
            expect(self.dialog.get_by_role("option").first).to_contain_text(name)
            self.keyboard.press("Enter")

    def text(self):
        return self.designer.downloaded().decode()


def test_typing_reaches_the_text_and_keeps_its_place(admin):
    form = Form(admin, "Jobs")
    form.field("QueueName").fill("n")
    expect(form.designer.text).to_contain_text('QueueName: "n"  # as billing')
    form.keyboard.type("ew")
    expect(form.designer.text).to_contain_text("QueueName: new  # as billing")
    expect(form.field("QueueName")).to_be_focused()
    form.designer.button("Undo").click()
    expect(form.field("QueueName")).to_have_value("n")

    form.field("QueueName").fill(MARKUP)
    form.designer.box("Dead").click()
    form.designer.box("Jobs").click()
    expect(form.field("QueueName")).to_have_value(MARKUP)


def test_a_new_name_is_kept_until_it_can_be_used(admin):
    form = Form(admin, "Jobs")
    form.enter("Name", "Dead")
    expect(form.root.get_by_role("alert")).to_contain_text("There is already a resource Dead")
    form.keyboard.type("lines\n")
    expect(form.designer.box("Deadlines")).to_be_visible()
    expect(form.field("Name")).to_be_focused()
    assert form.text() == TEMPLATE.replace("Jobs", "Deadlines")


def test_the_schema_and_the_problems_are_beside_their_fields(admin):
    form = Form(admin, "Subnet")
    expect(form.root.locator("[data-path] [data-path]").first).to_contain_text("VpcId")
    for words in ("replaces", "this field is required"):
        expect(form.row("VpcId")).to_contain_text(words)
    expect(form.row("Colour")).to_contain_text("unknown field")
    assert admin.barriers() == []

    form.enter("Value", "ads")
    expect(form.root.get_by_role("alert")).to_contain_text("the anchor &tags")
    expect(form.field("Value")).to_have_value("ads")
    form.press("Remove Colour")
    form.root.get_by_role("searchbox").fill("mappublic")
    form.field("MapPublicIpOnLaunch").select_option("true")
    expected = TEMPLATE.replace("      Colour: red\n", "")
    assert form.text() == expected.replace("*tags\n", "*tags\n      MapPublicIpOnLaunch: true\n")


def test_an_open_object_takes_any_keys(admin):
    form = Form(admin, "Login")
    form.enter("New key in stringData", "debug")
    expect(form.field("debug")).to_be_focused()
    form.keyboard.type("no\n")
    form.enter("Key token", "secret")
    expect(form.field("Key secret")).to_be_focused()
    form.field("What to add to Manifest").select_option("List")
    form.enter("New key in Manifest", "ports")
    for number, typed in enumerate(["80", '"81"'], 1):
        form.press("Add to ports")
        form.enter(f"Item {number}", typed)
    added = 'secret: abc\n          debug: "no"\n        ports:\n          - 80\n          - "81"'
    assert form.text() == TEMPLATE.replace("token: abc", added)


def test_text_stays_text_and_a_number_a_number(admin):
    text = TEMPLATE + '        spec: {port: "8080", share: 1}\n'
    form = Form(admin, "Login", text)
    form.enter("token", "123")
    form.enter("port", "9090")
    form.field("share").fill("2.")
    expect(form.designer.text).to_contain_text('share: "2."')
    form.keyboard.type("5\n")
    expected = text.replace("abc", '"123"').replace("8080", "9090")
    assert form.text() == expected.replace("share: 1", "share: 2.5")


@pytest.mark.parametrize("name", ["QueueName", "Name"])
def test_what_was_just_typed_survives_a_reload(admin, name):
    form = Form(admin, "Jobs")
    form.field(name).fill("Latest")
    admin.page.reload()
    expect(form.designer.text).to_contain_text("Latest")


def test_a_new_resource_says_what_it_lacks_and_takes_a_policy_in_json(admin):
    form = Form(admin, "Dead", "Resources:\n  Dead:\n    Type: AWS::SQS::Queue\n")
    form.designer.search.fill("AWS::IAM::Role")
    admin.page.get_by_role("treeitem", name="Role", exact=True).click()
    expect(form.root).to_contain_text("is required")
    expect(form.root).not_to_contain_text("*IAM")
    form.enter("AssumeRolePolicyDocument", '{"Statement": [{"Effect": "Allow"}]}')
    expect(form.field("Effect")).to_have_value("Allow")
    expect(form.designer.said("Not changed")).to_have_count(0)
    assert form.text().endswith("Document:\n        Statement:\n          - Effect: Allow\n")


def test_a_value_is_taken_from_elsewhere_and_attributes_are_set(admin):
    form = Form(admin, "Jobs")
    form.press("Choose a source for QueueName")
    form.pick("Login", "Ref")
    expect(form.root.get_by_role("alert")).to_contain_text("cycle: Jobs → Login → Jobs")
    form.press("Choose a source for QueueName")
    form.pick("Dead", "Arn")
    expect(form.field("QueueName")).to_be_focused()
    form.enter("QueueName", "Dead.QueueName")
    form.press("Add a dependency")
    form.pick("Dead")
    form.field("DeletionPolicy").select_option("Retain")
    assert form.text() == TEMPLATE.replace("jobs  #", "!GetAtt Dead.QueueName  #").replace(
        "Queue\n    Properties", "Queue\n    DependsOn: Dead\n    Properties"
    ).replace("pay}]\n", "pay}]\n    DeletionPolicy: Retain\n")


def test_a_tosca_node_has_inputs_and_requirements(admin):
    text = (Path(__file__).parents[2] / "examples/stacks/tosca-app.yaml").read_text()
    form = Form(admin, "front", text)
    form.root.get_by_label("Show all").check()
    rows = form.root.locator("[data-path$='.properties.'] > .form-row")
    expect(rows.last).to_contain_text("resource_timeout")
    expect(form.row("protected")).not_to_contain_text("plan decides")
    form.press("Choose a source for port")
    form.pick("replicas")
    form.press("Remove host: space")
    form.press("Add a requirement")
    form.pick("host: cluster")
    form.press("Add details to application: web")
    expect(form.field("node")).to_be_focused()
    assert admin.barriers() == []
    assert form.text() == text.replace("port: 8080", "port: {get_input: replicas}").replace(
        "[host: space, application: web]", "[application: {node: web}, host: cluster]"
    )
