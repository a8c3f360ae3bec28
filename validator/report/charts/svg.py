"""Strips matplotlib's SVG to its strokes and words. WeasyPrint's time goes by the element."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

_SHARED = {
    "xmlns": "http://www.w3.org/2000/svg",
    "stroke-linejoin": "round",
    "font-family": "'DejaVu Sans', Verdana, sans-serif",
}


def slim(svg: str) -> str:
    source = ElementTree.fromstring(svg)
    size = {name: source.attrib[name] for name in ("width", "height", "viewBox")}
    root = Element("svg", _SHARED | size)
    for node in source:
        tag = node.tag.rpartition("}")[2]
        if tag in ("path", "text"):
            ElementTree.SubElement(root, tag, _attributes(node)).text = node.text
    return ElementTree.tostring(root, encoding="unicode")


def _attributes(node: Element) -> dict[str, str]:
    found = dict(node.items())
    style = found.pop("style", "")
    found |= dict(re.findall(r"([\w-]+): ([^;]+)", style))
    unused = {"font-family", "stroke-dashoffset"}
    if re.match(r"rotate\(-?0 ", found.get("transform", "")):
        unused.add("transform")
    return {name: _shortened(value) for name, value in found.items() if name not in unused}


def _shortened(value: str) -> str:
    """Two decimals of a point are finer than any printer."""
    rounded = re.sub(r"(?<=\.\d\d)\d+", "", value)
    return " ".join(rounded.split())
