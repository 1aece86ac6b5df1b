"""XML as ElementTree elements that know their line."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from mutua.core import limits
from mutua.core.errors import InputError


def parse_xml(text: str, label: str) -> Element:
    """The root, with tags and attribute names in lower case."""
    builder, parser, depth = TreeBuilder(), expat.ParserCreate(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > limits.NESTING:
            raise InputError(f"{label} nests elements more than {limits.NESTING} deep.")
        named = {name.lower(): value for name, value in attributes.items()}
        builder.start(tag.lower(), named | {" line": str(parser.CurrentLineNumber)})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.lower())

    def entity(name: str, *_: object) -> None:
        raise InputError(f"{label} declares the XML entity {name!r}. Network files need none, and mutua expands none.")

    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = start, end, entity
    parser.CharacterDataHandler, parser.buffer_text = builder.data, True
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        cut = " Is the file cut short?" if error.lineno >= text.rstrip().count("\n") > 0 else ""
        raise InputError(
            f"{label}, line {error.lineno}: not valid XML ({expat.ErrorString(error.code)}).{cut}"
        ) from None
    return builder.close()


def line_of(element: Element) -> int:
    return int(element.attrib[" line"])


def texts(element: Element, tag: str) -> tuple[str, ...]:
    return tuple((child.text or "").strip() for child in element.findall(tag))
