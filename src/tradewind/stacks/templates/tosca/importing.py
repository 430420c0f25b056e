"""Reading a template's definitions, with those of the files and the profiles that it imports."""

from functools import cache
from importlib import resources
from typing import Any

from tradewind.documents.loader import load_mapping
from tradewind.errors import Invalid
from tradewind.stacks.templates.files import Files, beside
from tradewind.stacks.templates.nodes import Node, Place
from tradewind.stacks.templates.tosca.types import SORTS, Namespace, Type

PROFILES = ("tradewind:kubernetes", "tradewind:resources")
MAX_DEPTH, MAX_NAMES = 30, 500_000
_NORMATIVE = "tradewind:normative"
_VERSIONS = [
    f"{start}1{between}{minor}"
    for start, between in [
        ("tosca_simple_yaml_", "_"),
        ("http://docs.oasis-open.org/tosca/ns/simple/yaml/", "."),
    ]
    for minor in range(4)
]
_SECTIONS = (
    *("tosca_definitions_version", "namespace", "metadata", "description", "dsl_definitions"),
    *("repositories", "imports", "topology_template", *(f"{sort}_types" for sort in SORTS)),
)
_IMPORT = ("file", "repository", "namespace_prefix", "namespace_uri")
# Their names in 1.0 and 1.1.
_RENAMED = ("BlockStorage", "ObjectStorage")


@cache
def _profile(name: str) -> dict[str, Any]:
    file = resources.files(__package__) / "profiles" / f"{name.partition(':')[2]}.yaml"
    return load_mapping(file.read_text(encoding="utf-8"), name)


class Library:
    def __init__(self, root: Node, files: Files) -> None:
        self._root, self._files = root, files
        self._loaded: dict[str, Namespace] = {}
        self._names_left = MAX_NAMES
        self._normative = Namespace()
        self.names = Namespace(outer=[self._normative])
        # Those that the user's files define.
        self.own: list[Type] = []
        # Without a file that it imports, most of a template's other faults would be guesses.
        self.is_whole = True
        self._fill(self._normative, self._built_in(_NORMATIVE), (_NORMATIVE,))
        self._add_short_names()
        self._fill(self.names, root, (root.place.file,))

    def _built_in(self, name: str) -> Node:
        return Node(_profile(name), Place(name, 1), self._root.report)

    def _add_short_names(self) -> None:
        types = self._normative.types
        for (sort, name), one in list(types.items()):
            short = name.split(".", 2)[2]
            last = short.rpartition(".")[2]
            has_last = short.startswith(("network.", "node.", "relationship.", "Impl"))
            for alias in [short, *[last] * (has_last or last in _RENAMED)]:
                types[sort, alias] = types[sort, f"tosca:{alias}"] = one
            if last in _RENAMED:
                types[sort, f"tosca.nodes.{last}"] = one

    def _fill(self, names: Namespace, file: Node, chain: tuple[str, ...]) -> None:
        _check_version(file["tosca_definitions_version"])
        file.only(*_SECTIONS)
        for section in ("metadata", "dsl_definitions", "repositories"):
            file[section].items()
        is_built_in = chain[-1] in (*PROFILES, _NORMATIVE)
        for sort in SORTS:
            for name, node in file[f"{sort}_types"].items():
                names.types[sort, name] = one = Type(sort, name, node, names, is_built_in)
                self.own += [one] * (not is_built_in)
        for entry in file["imports"].elements():
            try:
                self._import(names, _unnamed(entry), chain)
            except Invalid as error:
                entry.fail(str(error))
                self.is_whole = False

    def _import(self, names: Namespace, entry: Node, chain: tuple[str, ...]) -> None:
        if is_long := isinstance(entry.value, dict):
            entry.only(*_IMPORT)
        if entry["repository"]:
            raise Invalid("repositories are not supported; keep the file beside the template")
        imported = self._load(entry["file"] if is_long else entry, chain)
        if (names_left := self._names_left - len(imported.types)) < 0:
            raise Invalid(f"the imports bring more than {MAX_NAMES:,} names")
        self._names_left, prefix = names_left, entry["namespace_prefix"].text("")
        for (sort, name), one in imported.types.items():
            first = names.types.setdefault((sort, f"{prefix}:{name}" if prefix else name), one)
            if first is not one:
                entry.fail(
                    f"{one.node.place.file} and {first.node.place.file} both define {name};"
                    " import one with a namespace_prefix"
                )

    def _load(self, path: Node, chain: tuple[str, ...]) -> Namespace:
        if not (name := path.text("")):
            raise Invalid("an import needs a file")
        if ":" in name and "/" not in name and name not in PROFILES:
            raise Invalid(f"there is no profile {name}; import a file, or {' or '.join(PROFILES)}")
        is_profile = name in PROFILES
        if (name := name if is_profile else beside(path)) in chain:
            raise Invalid(f"files import each other: {' -> '.join([*chain, name])}")
        if len(chain) == MAX_DEPTH:
            raise Invalid(f"imports are nested more than {MAX_DEPTH} deep")
        if name not in self._loaded:
            file = self._built_in(name) if is_profile else self._files.read(name, path.report)
            if file["topology_template"]:
                file["topology_template"].warn("that of an imported file has no effect")
            names = Namespace(outer=[self._normative, *[self.names] * (not is_profile)])
            self._fill(names, file, (*chain, name))
            self._loaded[name] = names
        return self._loaded[name]


def _unnamed(entry: Node) -> Node:
    """Before 1.2, each import had a name."""
    match list(entry.value) if isinstance(entry.value, dict) else []:
        case [name] if name not in _IMPORT:
            return entry[name]
    return entry


def _check_version(node: Node) -> None:
    if node.value == "tosca_2_0":
        raise Invalid(f"{node.where}: TOSCA 2.0 is not supported; write tosca_simple_yaml_1_3")
    if node.value not in _VERSIONS:
        raise Invalid(f"{node.where}: expected tosca_simple_yaml_1_3, or a version from 1_0 up")
