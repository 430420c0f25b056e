"""Timing the designer in Chromium, on a template of 500 resources. The token is on stdin."""

import json
import shutil
import sys
import time
from statistics import median

from pages_visits import SAMPLES, opened
from playwright.sync_api import Browser, FilePayload, Page, expect, sync_playwright
from rollout import require

from tradewind.client import Api
from tradewind.transport import Route

GROUPS = 100
RESOURCES = 5 * GROUPS
_GROUP = """
  # Everything for tenant {n}
  Network{n}:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 10.{n}.0.0/16
      Tags:
        - {{Key: Name, Value: !Sub "${{AWS::StackName}}-{n}"}}
  Subnet{n}:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Network{n}
      CidrBlock: !Select [0, !Cidr [!GetAtt Network{n}.CidrBlock, 4, 8]]
  Firewall{n}:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: The web servers of tenant {n}
      VpcId: !Ref Network{n}
      SecurityGroupIngress:
        - IpProtocol: tcp
          FromPort: 443
          ToPort: 443
          CidrIp: 10.0.0.0/8
  Queue{n}:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${{AWS::StackName}}-{n}
      VisibilityTimeout: 120
  Server{n}:
    Type: AWS::EC2::Instance
    DependsOn: Queue{n}
    Properties:
      ImageId: !Ref Image
      SubnetId: !Ref Subnet{n}
      SecurityGroupIds: [!GetAtt Firewall{n}.GroupId]
"""
TEMPLATE = "Parameters:\n  Image: {Type: String}\nResources:" + "".join(
    _GROUP.format(n=n) for n in range(GROUPS)
)
# From the choice of the file until the frame after the canvas and the text are both drawn.
_TIME_OPENING = """() => addEventListener("change", ({timeStamp}) => {
  const look = () => {
    const text = document.querySelector(".editor-text")?.shadowRoot?.querySelector(".cm-line");
    if (!text || !document.querySelector('main[aria-busy="false"] .underlay path'))
      return requestAnimationFrame(look);
    setTimeout(() => { window.taken = performance.now() - timeStamp });
  };
  requestAnimationFrame(look);
}, {capture: true, once: true})"""
# From the next key until the frame after the list has its entries.
_TIME_COMPLETION = """() => { window.taken = 0; addEventListener("keydown", ({timeStamp}) => {
  const root = document.querySelector(".editor-text").shadowRoot;
  new MutationObserver((_, observer) => {
    if (!root.querySelector(".cm-tooltip-autocomplete li")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => { window.taken = performance.now() - timeStamp }));
  }).observe(root, {childList: true, subtree: true});
}, {capture: true, once: true}) }"""
# In the last resource: what is typed first, the key that is timed, and what must be offered.
COMPLETIONS = {
    "property": ("", "K", "KeyName"),
    "reference": ("KeyName: !Ref", " ", "Image"),
    "attribute": ("KeyName: !GetAtt Queue7", ".", "QueueUrl"),
    "type": ("\n  Another:\n    Type:", " ", "AWS::"),
}


def milliseconds(page: Page) -> float:
    deadline = time.monotonic() + 30
    while not (taken := page.evaluate("window.taken")):
        require(time.monotonic() < deadline, "the designer showed nothing")
        time.sleep(0.2)
    return float(taken)


def settle(page: Page) -> None:
    page.locator(".problems[aria-busy=false]").wait_for()


def open_template(page: Page, api: Api) -> float:
    page.goto(f"{api.server}/designer")
    chooser = page.locator("input[name=files]")
    chooser.wait_for(state="attached")
    page.evaluate(_TIME_OPENING)
    file = FilePayload(name="big.yaml", mimeType="text/yaml", buffer=TEMPLATE.encode())
    chooser.set_input_files(file)
    time.sleep(0.3)
    taken = milliseconds(page) / 1000
    expect(page.locator(".canvas")).to_contain_text(f"{RESOURCES} resources")
    settle(page)
    expect(page.locator(".problems")).to_have_text("No problems")
    return taken


def complete(page: Page, before: str, key: str, offered: str) -> float:
    page.get_by_role("textbox", name="Text of big.yaml").focus()
    page.keyboard.press("Control+End")
    page.keyboard.insert_text(before if before.startswith("\n") else f"      {before}")
    time.sleep(1)
    page.keyboard.press("Escape")
    settle(page)
    page.evaluate(_TIME_COMPLETION)
    page.keyboard.type(key)
    taken = milliseconds(page)
    expect(page.locator(".cm-tooltip-autocomplete")).to_contain_text(offered)
    page.keyboard.press("Escape")
    while (undo := page.get_by_role("button", name="Undo")).is_enabled():
        undo.click()
    return taken


def sample(browser: Browser, api: Api) -> dict[str, float]:
    """In a browser with nothing in its cache."""
    with (page := opened(browser, api)).context:
        found = {"open": open_template(page, api)}
        return found | {name: complete(page, *case) for name, case in COMPLETIONS.items()}


def main(url: str) -> None:
    api = Api(Route(url), input())
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        samples = [sample(browser, api) for _ in range(SAMPLES)]
    each = {name: round(median(one[name] for one in samples)) for name in COMPLETIONS}
    found = {
        "designer_open_s": round(median(one["open"] for one in samples), 2),
        "designer_completion_ms": max(each.values()),
        "designer_completion_ms_each": each,
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
