"""Templates of one AWS resource, and what a plan says of them."""


def one(type, **properties):
    return {"Resources": {"It": {"Type": type, "Properties": properties}}}


def changed(ended):
    return {c.path: (c.before, c.after) for resource in ended.changes for c in resource.changes}
