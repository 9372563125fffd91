"""Mutation operators: each gives every way to plant one kind of bug in one line of a kernel."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

OPERAND = r"(?<![\w.\])])[\w.]+(?:\[[^][]*\][\w.]*|\([^()]*\))?(?![\w.\[(])"
LOOP = re.compile(r"\s*for \((.*);(.*);(.*)\) \{")
DECLARATION = re.compile(r"\s*(?:let|var|float|u?int|[iu]?vec\d) (\w+) = (.*);")
ASSIGNMENT = re.compile(r"\s*([\w.]+(?:\[.*?\][\w.]*)*) [-+*^|]?= (.*);")


@dataclass(frozen=True)
class Context:
    is_glsl: bool
    siblings: dict[str, set[str]]
    """For each member, the others of its struct that have its type."""

    @staticmethod
    def of(source: str, is_glsl: bool) -> "Context":
        siblings: dict[str, set[str]] = {}
        for body in re.findall(r"(?:struct|uniform) \w+ \{(.*?)\}", source, re.DOTALL):
            members = re.findall(r"(\w+): (\w+)", body)
            members += [(name, kind) for kind, name in re.findall(r"(\w+) (\w+);", body)]
            for name, kind in members:
                others = {other for other, its in members if its == kind and other != name}
                siblings.setdefault(name, set()).update(others)
        return Context(is_glsl, siblings)


def spliced(line: str, span: tuple[int, int], text: str) -> str:
    return line[: span[0]] + text + line[span[1] :]


def enclosed(line: str, opening: int) -> tuple[list[str], int]:
    """The arguments in the bracket that opens here, and the position after its end."""
    depth, start, arguments = 0, opening + 1, []
    for at in range(opening, len(line)):
        depth += (line[at] in "([") - (line[at] in ")]")
        if depth == 0 or (depth == 1 and line[at] == ","):
            arguments.append(line[start:at].strip())
            start = at + 1
        if depth == 0:
            break
    return arguments, start


def calls(line: str, names: str) -> Iterator[tuple[str, list[str], tuple[int, int]]]:
    for found in re.finditer(rf"\b({names})\(", line):
        arguments, end = enclosed(line, found.end() - 1)
        yield found[1], arguments, (found.start(), end)


def swap_operands(line: str, _: Context) -> Iterator[str]:
    for found in re.finditer(rf"(?=(({OPERAND}) (-|/|%|<<|>>) ({OPERAND})))", line):
        yield spliced(line, found.span(1), f"{found[4]} {found[3]} {found[2]}")
    for name, arguments, span in calls(line, "mix|pow|select|cross|step|smoothstep|atan2|reflect"):
        swapped = [arguments[1], arguments[0], *arguments[2:]]
        yield spliced(line, span, f"{name}({', '.join(swapped)})")


def swap_members(line: str, context: Context) -> Iterator[str]:
    components = {"x": {"y"}, "y": {"x"}, "z": {"y"}, "w": {"z"}, "a": {"b"}, "rgb": {"bgr"}}
    for found in re.finditer(r"(?<=[\w\])]\.)[a-zA-Z_]\w*", line):
        for other in sorted(context.siblings.get(found[0], components.get(found[0], set()))):
            yield spliced(line, found.span(), other)


def swap_operators(line: str, _: Context) -> Iterator[str]:
    others = {"+": "-", "-": "+", "+=": "=", "-=": "+=", "&&": "||", "||": "&&", "^": "|"}
    for found in re.finditer(r"(?<= )(?:[-+]=?|&&|\|\||\^)(?= )", line):
        yield spliced(line, found.span(), others[found[0]])
    for found in re.finditer(r"\b(?:min|max)(?=\()", line):
        yield spliced(line, found.span(), "max" if found[0] == "min" else "min")


def shift_index(line: str, _: Context) -> Iterator[str]:
    for found in re.finditer(r"(?<=[\w\]])\[", line):
        (index,), end = enclosed(line, found.start())
        for shift in ("+", "-"):
            yield spliced(line, (found.start(), end), f"[({index}) {shift} 1]")


def shift_bound(line: str, _: Context) -> Iterator[str]:
    loop = LOOP.match(line)
    others = {"<": "<=", "<=": "<"} | ({} if loop else {">": ">=", ">=": ">"})
    for found in re.finditer(r"(?<= )[<>]=?(?= )", line):
        if found[0] in others:
            yield spliced(line, found.span(), others[found[0]])
    if loop and loop[3].endswith("++"):
        yield spliced(line, loop.span(1), f"{loop[1]} + 1")


def drop_statement(line: str, _: Context) -> Iterator[str]:
    if ASSIGNMENT.fullmatch(line) or re.fullmatch(r"\s*(\w+\(.*\);|if .*\{.*\})", line):
        yield ""


def drop_clamp(line: str, _: Context) -> Iterator[str]:
    for _name, arguments, span in calls(line, "clamp|min|max|abs|saturate|normalize|floor|round"):
        yield spliced(line, span, f"({arguments[0]})")


def lower_precision(line: str, context: Context) -> Iterator[str]:
    found = DECLARATION.fullmatch(line) or ASSIGNMENT.fullmatch(line)
    if not found or re.fullmatch(r"-?[\d.e]+|\w+\([\d., ]*\)", found[2]):
        return
    if not context.is_glsl:
        yield spliced(line, found.span(2), f"quantizeToF16({found[2]})")
    elif not re.match(r"\s*(u?int|[iu]?vec\d) ", line):
        yield spliced(line, found.span(2), f"unpackHalf2x16(packHalf2x16(vec2({found[2]}))).x")


OPERATORS: list[Callable[[str, Context], Iterator[str]]] = [
    swap_operands,
    swap_members,
    swap_operators,
    shift_index,
    shift_bound,
    drop_statement,
    drop_clamp,
    lower_precision,
]


def sites(source: str, is_glsl: bool) -> Iterator[tuple[str, int, str]]:
    """Each operator's name, with the number of a line and what that line becomes.

    No mutant can loop forever: kernels use only `for`, a loop's header has only its bound or its
    start moved by one, and nothing that a header is computed from is changed.
    """
    lines, context = source.splitlines(), Context.of(source, is_glsl)
    if re.search(r"\b(while|loop)\b", source):
        raise ValueError("a kernel may only loop with `for`")
    steering: set[str] = set()
    for number, line in reversed(list(enumerate(lines, 1))):
        defined = DECLARATION.fullmatch(line) or ASSIGNMENT.fullmatch(line)
        operators = OPERATORS
        if LOOP.match(line):
            operators = [shift_bound]
        elif defined and defined[1] in steering:
            operators = []
        if operators is not OPERATORS:
            steering.update(re.findall(r"(?<![.\w])[a-zA-Z_]\w*", line))
        if line.startswith("    ") and not line.lstrip().startswith(("//", "@")):
            for operator in operators:
                name = operator.__name__.replace("_", " ")
                yield from ((name, number, new) for new in operator(line, context) if new != line)
