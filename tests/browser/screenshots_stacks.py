"""The designer's and the stacks' states, for `screenshots`. They need a cluster named eu-1."""

from playwright.sync_api import expect

from tests.browser.drafting import EXAMPLES, Drafting
from tests.support.fleet import eventually

TABS = ("graph", "resources", "outputs", "events", "drift", "history")


def editing(tab):
    """Yields a name whenever the page is worth a picture."""
    designer, keys = Drafting(tab), tab.page.keyboard
    designer.new()
    yield "designer-empty"
    for search, label, y in [("ec2 vpc", "VPC", 150), ("ec2 peer", "VPCPeeringConnection", 400)]:
        designer.search.fill(search)
        designer.drop(label, 300, y)
    designer.connect("VPCPeeringConnection", "VPC")
    expect(tab.dialog).to_be_visible()
    yield "designer-choice"
    tab.dialog.get_by_role("button").first.click()
    designer.type_at_end("  Logs:\n    Type: AWS::S3::Bucket\n    Properties:\n      Colour: red\n")
    expect(designer.problems).to_contain_text("Colour")
    yield "designer-problems"
    keys.type("      Buck")
    expect(tab.page.locator(".cm-tooltip-autocomplete")).to_be_visible()
    yield "designer-completion"
    keys.insert_text(": [")
    expect(designer.said("does not parse")).to_be_visible()
    yield "designer-broken"
    for example, box in [("three-tier", "Database"), ("tosca-app", "web")]:
        designer.example(example)
        yield f"designer-{example}-parameters"
        designer.button("Open").click()
        designer.checked().box(box).click()
        yield f"designer-{example}"
    tab.open("/designer")
    yield "designer-start"


def launching(tab, api, cluster, stack):
    designer, page = Drafting(tab), tab.page
    designer.example("team-spaces")
    designer.button("Open").click()
    designer.checked().plan(f"teams-{stack}", Cluster="eu-1")
    designer.apply()
    designer.box("Search").dblclick()
    yield "designer-nested"

    text = (EXAMPLES / "web-app.yaml").read_text().partition("\nOutputs:")[0]
    text += "\nOutputs:\n  Namespace: {Value: !Ref Space}\n"
    designer.open({"web-app.yaml": text}).box("Page").click()
    yield "designer"
    designer.plan(stack, Cluster="eu-1", Replicas="0")
    yield "designer-plan"
    designer.apply()
    yield "designer-applied"
    designer.box("Front").click()
    designer.canvas.press("Delete")
    designer.checked().launch.get_by_label("Replicas").fill("100")
    expect(designer.problems).to_contain_text("error")
    yield "designer-objection"
    designer.launch.get_by_label("Replicas").fill("0")
    designer.launch.get_by_label("Greeting").fill("Ahoy")
    designer.checked().button("Plan").click()
    expect(designer.box("Front")).to_contain_text("Delete")
    yield "designer-change"

    cluster.patch(f"/api/v1/namespaces/{stack}/configmaps/page", {"data": {"index.html": "Oops"}})
    drift = api.post("stacks", stack, "operations", kind="drift")["id"]
    eventually(lambda: api.get("stack-operations", drift)["ended_at"])
    tab.open("/stacks")
    yield "stacks"
    for name in TABS:
        tab.open(f"/stacks/{stack}?tab={name}")
        yield f"stack-{name}"
    page.get_by_role("row", name="apply").get_by_role("link").first.click()
    yield "stack-operation"
