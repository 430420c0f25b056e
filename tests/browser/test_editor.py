"""The designer's text editor in Chromium, against a real server."""

import json
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import launched
from tests.browser.drafting import Drafting
from tests.browser.scenery import MARKUP
from tests.support.fleet import Fleet
from tradewind.sandbox.fleet import Sandbox

pytestmark = pytest.mark.slow

CURSOR, BOM = "‸", "\ufeff"
START = f"""\
Parameters:
  Stage: {{Type: String, Description: "{MARKUP}"}}
Mappings:
  Sizes: {{prod: {{disk: 10}}}}
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
Resources:
  Network:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 10.0.0.0/16
"""
SUBNET = f"""{START}\
  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
"""
TOSCA = """\
tosca_definitions_version: tosca_simple_yaml_1_3
imports: ["tradewind:kubernetes"]
topology_template:
  inputs:
    replicas: {type: integer, default: 2}
  node_templates:
    eu-1:
      type: tradewind.kubernetes.Cluster
    web:
      type: tradewind.kubernetes.Application
      properties: {image: nginx}
    front:
      type: tradewind.kubernetes.Service
"""
JSON = """\
{
  "Resources": {
    "Network": {"Type": "AWS::EC2::VPC"},
    "Subnet": {
      "Properties": {
        ‸
        "CidrBlock": "10.0.0.0/24"
      },
      "Type": "AWS::EC2::Subnet"
    }
  }
}
"""


@pytest.fixture(scope="module")
def world():
    with Sandbox() as sandbox, launched() as browser:
        fleet = Fleet(sandbox, sandbox.start_server())
        yield SimpleNamespace(api=fleet.api, browser=browser)
        assert "Traceback" not in fleet.all_logs()


class Editor:
    """A file that is open in the designer, with the cursor where its text has `CURSOR`."""

    def __init__(self, tab, text, name="stack.yaml"):
        self.tab, self.page, self.keyboard = tab, tab.page, tab.page.keyboard
        self.box = self.page.get_by_role("textbox", name=f"Text of {name}")
        self.options = self.page.locator(".cm-tooltip-autocomplete .cm-completionLabel")
        self.card = self.page.locator(".cm-editor .card")
        self.faults = self.page.locator(".cm-lintRange-error")
        tab.open("/designer")
        with self.page.expect_response(lambda answer: answer.url.endswith("-types")):
            Drafting(tab).choose({name: text.replace(CURSOR, "")})
        lines = text.partition(CURSOR)[0].split("\n")
        self.box.focus()
        self.press("Control+Alt+g")
        self.keyboard.insert_text(f"{len(lines)}:{len(lines[-1])}")
        self.press("Enter")
        expect(self.box).to_be_focused()

    def press(self, *keys):
        for key in keys:
            self.keyboard.press(key)

    def choose(self, typed, label):
        self.keyboard.type(typed)
        expect(self.options.first).to_have_text(label)
        # A list that is about to be replaced takes no keys.
        expect(self.page.locator(".cm-tooltip-autocomplete-disabled")).to_have_count(0)
        self.press("Enter")

    def insert_function(self, name):
        self.tab.button("Insert a function").press("Enter")
        self.page.get_by_role("menuitem").filter(has_text=name).first.press("Enter")

    def text(self):
        content = Drafting(self.tab).downloaded()
        self.box.focus()
        return content.decode()


def test_a_resource_is_written_by_completion(admin):
    editor = Editor(admin, f"{START}  Subnet:{CURSOR}")
    editor.press("Enter")
    editor.choose("T", "Type")
    editor.choose("ec2subnet", "AWS::EC2::Subnet")
    editor.press("Enter")
    editor.choose("Prop", "Properties")
    editor.choose("", "VpcId")  # the one that is required
    editor.choose("!Get", "!GetAtt")
    editor.choose("", "Network")
    editor.choose("VpcI", "VpcId")
    editor.press("End", "Enter", "Control+Space")
    expect(editor.options.filter(has_text="CidrBlock").first).to_be_visible()
    expect(editor.options.filter(has_text="VpcId")).to_have_count(0)
    # axe does not know that the arrow keys scroll the list while the focus stays in the text.
    assert all(one.startswith("scrollable-region-focusable: <ul") for one in admin.barriers())
    editor.choose("Tags", "Tags")
    editor.choose("K", "Key")
    editor.keyboard.type("stage\n")
    editor.choose("V", "Value")
    editor.choose("!If", "!If")
    editor.choose("", "IsProd")
    editor.press("Tab")
    editor.keyboard.type("live")
    editor.press("Tab")
    editor.keyboard.type("test")
    assert editor.text() == SUBNET + (
        "      VpcId: !GetAtt Network.VpcId\n"
        "      Tags:\n"
        "        - Key: stage\n"
        "          Value: !If [IsProd, live, test]"
    )


def test_names_and_values_are_completed_in_text_that_does_not_parse(admin):
    editor = Editor(admin, f"{SUBNET}      Broken: x{CURSOR}\n")
    editor.press("Backspace")
    editor.keyboard.insert_text("[oops, {\n      VpcId: y")
    cases = {
        "      A: !Ref ": ("St", "Stage", "Stage"),
        "      B: {Ref: ": ("Regi", "AWS::Region", "AWS::Region"),
        '      C: !Sub "a-${': ("Net", "Network", "Network}"),
        '      D: !Sub "${Network.': ("DefaultS", "DefaultSecurityGroup", "DefaultSecurityGroup}"),
        "      E: !FindInMap [": ("S", "Sizes", "Sizes"),
        "      F: !FindInMap [Sizes, !Ref Stage, ": ("d", "disk", "disk"),
        "      MapPublicIpOnLaunch: ": ("t", "true", "true"),
        "    DependsOn:\n      - ": ("N", "Network", "Network"),
        "    DeletionPolicy: ": ("Sn", "Snapshot", "Snapshot"),
        "    Condition: ": ("I", "IsProd", "IsProd"),
        "O": ("ut", "Outputs", "utputs:\n  "),
    }
    for start, (typed, label, _) in cases.items():
        editor.keyboard.insert_text(f"\n{start}")
        editor.choose(typed, label)
    written = "".join(f"\n{start}{result}" for start, (_, _, result) in cases.items())
    assert editor.text().endswith(f"VpcId: y{written}\n")


def test_json_is_completed_as_json(admin):
    editor = Editor(admin, JSON, "stack.json")
    editor.choose('"Vpc', "VpcId")
    editor.choose("Fn::GetA", "Fn::GetAtt")
    editor.choose("", "Network")
    editor.press("Tab", "Control+Space")
    editor.choose("VpcI", "VpcId")
    assert json.loads(editor.text())["Resources"]["Subnet"]["Properties"] == {
        "VpcId": {"Fn::GetAtt": ["Network", "VpcId"]},
        "CidrBlock": "10.0.0.0/24",
    }


def test_tosca_is_completed_and_its_types_are_asked_for_once(admin):
    asked = []
    admin.page.on("request", lambda request: asked.append(request.url))
    editor = Editor(admin, f"{TOSCA}      {CURSOR}")
    editor.choose("req", "requirements")
    editor.choose("app", "application")
    editor.press("Control+Space")
    expect(editor.options).to_have_text(["web"])
    editor.press("Enter")
    editor.keyboard.insert_text("\n      properties:\n        ")
    editor.choose("por", "port")
    editor.choose("get_i", "get_input")
    editor.choose("", "replicas")
    editor.press("End", "Enter")
    editor.choose("targ", "target_port")
    editor.insert_function("get_attribute")
    editor.choose("w", "web")
    editor.press("Tab")
    editor.choose("repl", "replicas")
    assert editor.text() == TOSCA + (
        "      requirements:\n"
        "        - application: web\n"
        "      properties:\n"
        "        port: {get_input: replicas}\n"
        "        target_port: {get_attribute: [web, replicas]}"
    )
    assert sum(url.endswith("/node-types") for url in asked) == 1


def test_the_menu_inserts_a_function_where_a_value_goes(admin):
    editor = Editor(admin, f"{SUBNET}      VpcId:{CURSOR}\n")
    editor.insert_function("!Base64")
    editor.insert_function("Fn::Sub")  # a value cannot have two tags
    editor.keyboard.type("hello")
    written = f'{SUBNET}      VpcId: !Base64 {{Fn::Sub: "hello"}}\n'
    assert editor.text() == written

    editor.press("Control+Home")
    admin.button("Insert a function").click()
    assert not admin.barriers()
    editor.insert_function("First put the cursor")
    assert editor.text() == written


def test_words_are_explained_by_pointer_and_by_key(admin):
    editor = Editor(admin, f"{SUBNET}      VpcId: !Ref St{CURSOR}age\n")
    editor.press("F1")
    expect(editor.card).to_contain_text("Parameter, String")
    expect(editor.card).to_contain_text(MARKUP)
    editor.press("Escape")
    expect(editor.card).to_be_hidden()
    editor.press("Home", "F1")
    expect(editor.card).to_contain_text("Required, text")
    expect(editor.card).to_contain_text("A change replaces the resource")
    assert not admin.barriers()
    editor.press("ArrowUp", "ArrowUp", "End", "F1")
    expect(editor.card).to_contain_text("Requires VpcId")
    editor.press("Escape")
    editor.box.get_by_text("!Equals").hover()
    expect(editor.card).to_contain_text("Whether two values are the same")


def test_a_word_has_one_card_for_pointer_and_key(admin):
    editor = Editor(admin, f"{SUBNET}      Vpc{CURSOR}Id: x\n")
    editor.box.get_by_text("VpcId").hover()
    expect(editor.card).to_be_visible()
    editor.press("F1")
    expect(admin.page.locator(".cm-announced")).to_contain_text("Required, text")
    expect(editor.card).to_have_count(1)


def test_typing_over_a_selection_breaks_no_policy_of_the_page(admin):
    editor = Editor(admin, CURSOR + START)
    editor.press("Control+a", "a", "b", "Shift+Home", "[")
    assert (editor.text(), admin.complaints) == ("[ab]", [])


def test_a_problem_stays_on_its_line_until_it_is_mended(admin):
    editor = Editor(admin, f"{CURSOR}{SUBNET}      VpcId: !Ref Nowhere\n")
    expect(editor.faults).to_have_count(1)
    expect(admin.page.locator(".cm-lint-marker-error")).to_have_count(1)
    held = []
    admin.page.route("**/templates/check", lambda route: held.append(route))
    with admin.page.expect_request("**/templates/check"):
        editor.keyboard.insert_text("# one\n# two\n")
    expect(editor.faults).to_have_text("VpcId: !Ref Nowhere")
    editor.press("F8")
    expect(admin.page.locator(".cm-diagnostic")).to_contain_text("Nowhere")
    admin.page.unroute_all()
    editor.keyboard.insert_text("VpcId: !Ref Network")
    expect(editor.faults).to_have_count(0)
    assert held


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("a: 1‸\r\nb: 2\r\n", "End Enter x", "a: 1\r\nx\r\nb: 2\r\n"),
        ("a: ‸1\r\nb: 2\r\n", "End End x ArrowRight y", "a: 1x\r\nyb: 2\r\n"),
        ("a: 1\r\n‸b: 2\r\n", "ArrowLeft x", "a: 1x\r\nb: 2\r\n"),
        ("a: 1\r\n‸b: 2\r\nc: 3\r\n", "Backspace End Delete", "a: 1b: 2c: 3\r\n"),
        ("a: 1\r\nb: 2\r\nc: ‸3", "Alt+ArrowUp Alt+ArrowUp", "c: 3\r\na: 1\r\nb: 2"),
        ("a: 1\r\nb: ‸2\r\nc: 3\n", "Control+Shift+K", "a: 1\r\nc: 3\n"),
        ("a: 1\nb: 2‸\r\nc: 3\n", "Enter x", "a: 1\nb: 2\nx\r\nc: 3\n"),
        (f"{BOM}a‸: 1\r\n", "Home Backspace ArrowLeft x", f"{BOM}xa: 1\r\n"),
        (f"{BOM}a‸: 1\r\nb: 2\r\n", "Alt+ArrowDown", f"{BOM}b: 2\r\na: 1\r\n"),
        (f"{BOM}a:\r\nb:‸", "Control+a Control+/", f"{BOM}# a:\r\n# b:"),
        (f"{BOM}a‸: 1\r\n", "Control+a Control+c Control+v Control+v", f"{BOM}a: 1\r\na: 1\r\n"),
        (f"{BOM}a: 1‸\r\nb: 2\n", "Delete Enter Control+z Control+z", f"{BOM}a: 1\r\nb: 2\n"),
    ],
)
def test_endings_and_the_byte_order_mark_are_kept(admin, before, keys, after):
    editor = Editor(admin, before)
    editor.press(*keys.split())
    assert not {"\r", BOM} & set(editor.box.text_content())
    assert editor.text() == after


def test_a_selection_on_the_canvas_is_shown_and_the_history_is_one(admin):
    padding = "      # filler\n" * 80
    text = f"{SUBNET}      VpcId: !Ref Network\n".replace("  Subnet:", f"{padding}  Subnet:")
    editor = Editor(admin, CURSOR + text)
    editor.keyboard.type("# note\n")
    editor.press("Tab")
    expect(editor.box).not_to_be_focused()

    admin.page.locator(".resource-box[data-id=Subnet]").click()
    marked = admin.page.locator(".cm-line.highlighted")
    expect(marked.first).to_have_text("Subnet:")
    expect(marked.first).to_be_in_viewport()
    expect(editor.box).not_to_be_focused()
    editor.press("Delete")
    expect(editor.box).not_to_contain_text("Subnet")
    editor.box.press("Control+z")
    assert editor.text() == f"# note\n{text}"


def test_a_connections_types_join_the_others_and_hold_nothing_up(world, admin):
    provider = {"name": "random", "version": "3.9.0"}
    connection = {"kind": "Connection", "name": "dice", "type": "terraform", "provider": provider}
    world.api.post("apply", documents=[connection])
    text, held = f"Resources:\n  Pet:\n    Type: {CURSOR}\n", []
    admin.page.route("**/resource-types?connection=dice", lambda route: held.append(route))
    Editor(admin, text).choose("s3bucket", "AWS::S3::Bucket")
    held[0].fulfill(status=409, json={"detail": "it did not start"})
    expect(admin.main).to_contain_text("The types of dice cannot be listed: it did not start")

    admin.page.unroute_all()
    editor = Editor(admin, text)
    total = sum(len(world.api.get("resource-types", connection=c)["types"]) for c in (None, "dice"))
    expect(admin.page.get_by_placeholder(f"Search {total:,} types")).to_be_visible()
    editor.choose("random_pet", "Terraform::random_pet")
    editor.keyboard.insert_text("\n    Properties:\n      l")
    editor.choose("en", "length")
    assert "Properties:\n      length: " in editor.text()


def test_text_is_folded_searched_and_indented(admin):
    text = START.replace("\n", "\r\n")
    editor = Editor(admin, text.replace("Network:", f"Network:{CURSOR}"))
    editor.press("Control+Shift+BracketLeft")
    expect(editor.box).not_to_contain_text("CidrBlock")
    editor.press("Control+f")
    editor.keyboard.type("cidrblock\n")
    expect(editor.box).to_contain_text("CidrBlock")
    assert not admin.barriers()
    editor.press("Escape", "Control+BracketRight")
    assert editor.text() == text.replace("CidrBlock", "  CidrBlock")
