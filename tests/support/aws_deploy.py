"""What the templates in deploy/aws allow and forward."""

from pathlib import Path

import yaml

FOLDER = Path(__file__).parents[2] / "deploy/aws"


def allowed(*, with_options=False):
    [policy] = _properties("role", "Role")["Policies"]
    always, *options = policy["PolicyDocument"]["Statement"]
    optional = [action for _, statement, _ in options for action in statement["Action"]]
    return always["Action"] + (optional if with_options else [])


def pattern(template):
    return _properties(template, "Rule")["EventPattern"]


def _properties(template, resource):
    """This loader passes over CloudFormation's tags."""
    loaded = yaml.load((FOLDER / f"{template}.yaml").read_text(), yaml.BaseLoader)
    return loaded["Resources"][resource]["Properties"]
