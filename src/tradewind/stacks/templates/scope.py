"""One template's names, with their values: parameters, conditions, mappings and facts."""

from collections.abc import Callable
from typing import Any

from tradewind.errors import Invalid
from tradewind.stacks.templates.evaluation import Budget, Evaluator
from tradewind.stacks.templates.expressions import FACTS
from tradewind.stacks.templates.functions import FUNCTIONS, text, truth
from tradewind.stacks.templates.model import Template
from tradewind.stacks.templates.values import UNKNOWN, Call, concealed, is_known, revealed

# Takes a fact's name, its arguments and the connections to ask. UNKNOWN where there is no server.
Ask = Callable[[str, list[Any], list[str]], Any]


class Scope(Evaluator):
    def __init__(
        self, template: Template, ask: Ask, budget: Budget, prefix: str, connections: list[str]
    ) -> None:
        """The resources of a nested stack have a `prefix`, like `Network/`."""
        super().__init__(budget)
        self.template, self.prefix, self.connections, self._ask = template, prefix, connections, ask
        self.parameters: dict[str, Any] = {}
        # Values that wait for a resource, which a condition has taken not to be empty.
        self.assumptions: list[Call] = []
        self._conditions: dict[str, bool] = {}

    def known(self, expression: Any) -> Any:
        """Plain, for a value that decides what the plan holds."""
        value, secrets = revealed(self.value(expression))
        if secrets or not is_known(value):
            why = "is secret" if secrets else "is not known until resources have been made"
            raise Invalid(f"this must be known and shown in the plan, but it {why}")
        return value

    def holds(self, condition: str) -> bool:
        if condition and condition not in self._conditions:
            self._conditions[condition] = self.is_true(self.template.conditions[condition])
        return self._conditions.get(condition, True)

    def is_true(self, expression: Any) -> bool:
        if not is_known(value := self.value(expression)):
            raise Invalid("a condition cannot wait for a resource that is yet to be made")
        return truth(revealed(value)[0])

    def fact(self, name: str, *arguments: Any) -> Any:
        return self._ask(name, list(arguments), self.connections)

    def call(self, call: Call) -> Any:
        first, *others = call.arguments
        match call.function:
            case "Ref":
                found = self.parameters.get(first, UNKNOWN)
                return found if first in self.template.parameters else self.fact(first)
            case "local resource":
                return Call("resource", [self.prefix + first, self.value(others[0])], call.where)
            case "signal url":
                return concealed(self.fact("signal url", self.prefix + first))
            case "Condition":
                return self.holds(first)
            case "Fn::If":
                return self.value(others[0 if self.is_true(first) else 1])
            case "Fn::FindInMap":
                return self._look_up(call)
            case "Fn::Equals" if "" in call.arguments:
                if type(other := self.value(others[0] if first == "" else first)) is Call:
                    self.assumptions.append(Call("not empty", [other], call.where))
                return other == ""
            case name if name in FACTS or name == "Fn::ValueOf":
                return self.fact(name, *(self.known(argument) for argument in call.arguments))
        return super().call(call)

    def _look_up(self, call: Call) -> Any:
        name, top, second, *default = (self.value(argument) for argument in call.arguments)
        mapping = self.template.mappings.get(text(self.known(name)))
        if not is_known([top, second]):
            return Call(call.function, [mapping, top, second, *default], call.where)
        return self.applied(
            lambda *keys: FUNCTIONS[call.function](mapping, *keys, *default), [top, second]
        )
