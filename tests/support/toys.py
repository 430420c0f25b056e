"""Templates of the toy driver's things."""


def ref(name):
    return {"Ref": name}


def toy(*needs, type="Thing", attributes=None, **properties):
    properties |= {"Needs": [ref(name) for name in needs]} if needs else {}
    return {"Type": f"Toy::{type}", "Properties": properties} | (attributes or {})


def template(outputs=None, parameters=None, **resources):
    outputs = {name: {"Value": value} for name, value in (outputs or {}).items()}
    return {"Parameters": parameters or {}, "Resources": resources, "Outputs": outputs}
