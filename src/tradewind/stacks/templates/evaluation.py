"""Working out a value as far as can be. What waits for a resource is left as a `Call`."""

from collections.abc import Callable
from typing import Any

from tradewind.errors import Invalid, TradewindError, Unavailable
from tradewind.stacks.templates.functions import FUNCTIONS, SHALLOW
from tradewind.stacks.templates.masking import scrubbed
from tradewind.stacks.templates.tosca import functions as tosca
from tradewind.stacks.templates.values import (
    CONTAINERS,
    NO_VALUE,
    UNKNOWN,
    Call,
    Secret,
    concealed,
    is_known,
    revealed,
)

# In characters, with each value counted as a short text. A few lines can double a value many times.
MAX_WORK, _PER_VALUE = 128 * 2**20, 32
_FUNCTIONS = FUNCTIONS | tosca.FUNCTIONS


class Misworded(Invalid):
    """Its message says where."""


class Budget:
    def __init__(self) -> None:
        self._left = MAX_WORK

    def spend(self, value: Any) -> None:
        due = [value]
        for item in due:
            kind = type(item)
            self._left -= _PER_VALUE + (len(item) if kind is str else 0)
            if self._left < 0:
                raise Invalid(f"the template's values grow past {MAX_WORK >> 20} MiB")
            if kind is Call:
                due += item.arguments
            elif kind is Secret:
                due.append(item.value)
            elif isinstance(item, CONTAINERS):
                due += item.values() if isinstance(item, dict) else item


class Evaluator:
    def __init__(self, budget: Budget, attribute: Callable[[str, str], Any] | None = None) -> None:
        """`attribute` gives one of a resource, or its id if none is named, or else UNKNOWN."""
        self.budget, self._attribute = budget, attribute

    def value(self, expression: Any) -> Any:
        if type(expression) is Call:
            try:
                result = self.call(expression)
                self.budget.spend(result)
            except Misworded, Unavailable:
                raise
            except TradewindError as error:
                raise Misworded(f"{expression.where}: {error}") from None
            return result
        if isinstance(expression, dict):
            pairs = ((key, self.value(item)) for key, item in expression.items())
            return {key: item for key, item in pairs if item is not NO_VALUE}
        if isinstance(expression, list):
            return [item for item in map(self.value, expression) if item is not NO_VALUE]
        return expression

    def call(self, call: Call) -> Any:
        if call.function == "resource" and self._attribute and type(call.arguments[1]) is str:
            return found if is_known(found := self._attribute(*call.arguments)) else call
        arguments = [None if (a := self.value(item)) is NO_VALUE else a for item in call.arguments]
        left = Call(call.function, arguments, call.where)
        if (
            call.function in SHALLOW
            and isinstance(arguments[-1], list)
            and all(isinstance(a, str | int) for a in arguments[:-1])
        ):
            return FUNCTIONS[call.function](*arguments)
        if not is_known(arguments):
            return left
        if call.function != "resource":
            return self.applied(_FUNCTIONS[call.function], arguments)
        found = self.applied(self._attribute, arguments) if self._attribute else UNKNOWN
        return found if is_known(found) else left

    def applied(self, function: Callable[..., Any], arguments: list[Any]) -> Any:
        """What is made from a secret is one."""
        plain, secrets = revealed(arguments)
        try:
            result = function(*plain)
        except Invalid as error:
            raise Invalid(scrubbed(str(error), secrets)) from None
        return concealed(result, secrets) if secrets else result
