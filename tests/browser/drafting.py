"""The designer's page, as a user works it."""

from pathlib import Path

from playwright.sync_api import expect

EXAMPLES = Path(__file__).parents[2] / "examples/stacks"
# What Firefox and Safari lack.
NO_FILE_ACCESS = "showOpenFilePicker = showSaveFilePicker = showDirectoryPicker = undefined"


class Drafting:
    def __init__(self, tab, page=None):
        self.tab, self.page = tab, page or tab.page
        role = self.page.get_by_role
        self.canvas, self.text = role("application"), role("textbox", name="Text of")
        self.search, self.problems = role("combobox", name="Search types"), self.region("Problems")
        self.form, self.launch = self.region("Resource"), self.region("Launch")
        self.boxes = self.page.locator(".resource-box")

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def box(self, name):
        return self.page.locator(f'.resource-box[data-id="{name}"]')

    def said(self, words):
        return self.page.locator("[role=alert], [role=status]").filter(has_text=words)

    def new(self, title="CloudFormation in YAML"):
        self.page.goto("/designer")
        self.region("New template").get_by_role("button", name=title).click()
        return self.checked()

    def example(self, name):
        self.page.goto("/designer")
        self.region("Examples").get_by_role("button", name=name).click()

    def choose(self, files):
        """Takes texts or bytes, by their names."""
        contents = {n: one.encode() if isinstance(one, str) else one for n, one in files.items()}
        chosen = [{"name": n, "mimeType": "text/plain", "buffer": b} for n, b in contents.items()]
        self.page.locator("input[name=files]").set_input_files(chosen)

    def open(self, files):
        self.page.goto("/designer")
        self.choose(files)
        return self.checked()

    def checked(self):
        expect(self.problems).to_have_attribute("aria-busy", "false")
        return self

    def drop(self, label, x, y):
        entry = self.page.get_by_role("treeitem", name=label, exact=True)
        entry.drag_to(self.canvas, target_position={"x": x, "y": y})

    def drag(self, what, x, y):
        what.hover()
        self.page.mouse.down()
        self.page.mouse.move(x, y, steps=4)
        self.page.mouse.up()

    def connect(self, source, target):
        area = self.box(target).bounding_box()
        self.box(source).hover()
        self.drag(self.box(source).locator(".react-flow__handle"), area["x"] + 40, area["y"] + 20)

    def downloaded(self, button="Download"):
        with self.page.expect_download() as download:
            self.button(button).click()
        return download.value.path().read_bytes()

    def type_at_end(self, text):
        self.text.focus()
        self.page.keyboard.press("Control+End")
        self.page.keyboard.insert_text(text)

    def plan(self, stack, **values):
        self.button("Launch").click()
        for label, value in ({"Stack name": stack} | values).items():
            self.launch.get_by_label(label, exact=True).fill(value)
        self.button("Plan").click()
        expect(self.button("Apply")).to_be_enabled()

    def apply(self):
        self.button("Apply").click()
        expect(self.said("Applied")).to_be_visible()
