"""Strips matplotlib's SVG to its strokes and words. WeasyPrint's time goes by the element."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

_XLINK = "{http://www.w3.org/1999/xlink}href"
_SHARED = {
    "xmlns": "http://www.w3.org/2000/svg",
    "stroke-linejoin": "round",
    "font-family": "'DejaVu Sans', Verdana, sans-serif",
}


def slim(svg: bytes) -> str:
    source = ElementTree.fromstring(svg)
    size = {name: source.attrib[name] for name in ("width", "height", "viewBox")}
    root = Element("svg", _SHARED | size)
    root.extend(_flat(source))
    return ElementTree.tostring(root, encoding="unicode")


def _flat(parent: Element) -> Iterator[Element]:
    for node in parent:
        tag = node.tag.rpartition("}")[2]
        # Every mark lies within its axes, so nothing needs clipping.
        if tag in ("style", "clipPath") or node.get("style") == "fill: none":
            continue
        children = list(_flat(node))
        if tag == "g" and not {"style", "transform"} & set(node.attrib):
            yield from children
        elif children or tag != "defs":
            plain = Element(tag, _attributes(node))
            plain.text = node.text if tag == "text" else None
            plain.extend(children)
            yield plain


def _attributes(node: Element) -> dict[str, str]:
    found = {"href" if name == _XLINK else name: value for name, value in node.items()}
    style = found.pop("style", "")
    found |= dict(re.findall(r"([\w-]+): ([^;]+)", style))
    unused = {"clip-path", "font-family"}
    if "rotate(-0 " in found.get("transform", ""):
        unused.add("transform")
    return {name: _shortened(value) for name, value in found.items() if name not in unused}


def _shortened(value: str) -> str:
    """Two decimals of a point are finer than any printer."""
    rounded = re.sub(r"(\d\.\d\d)\d+", r"\1", value)
    return " ".join(rounded.split())
