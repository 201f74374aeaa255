"""Reads a report as its reader would see it, without a browser."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

from product import joulekit, only

HOSTILE = [
    "</script><img src=x onerror=alert(1)>",
    "\"'><svg onload=alert(1)>",
    "<!-- &amp; ]]> %s%n ${x} \\",
    "日本語 é",
]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source = Path(path).read_text(encoding="utf-8")
        self.root = self.open = ElementTree.Element("root")
        self.parents = {}
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        while self.open.tag in {"td": ("td",), "tr": ("td", "tr")}.get(tag, ()):
            self.open = self.parents[self.open]
        element = ElementTree.SubElement(self.open, tag, {k: v or "" for k, v in attributes})
        self.parents[element] = self.open
        if tag not in ("meta", "input"):
            self.open = element

    def handle_endtag(self, tag):
        while self.open.tag in ("td", "tr") and self.open.tag != tag:
            self.open = self.parents[self.open]
        assert self.open.tag == tag, f"</{tag}> ends <{self.open.tag}>"
        self.open = self.parents[self.open]

    def handle_data(self, data):
        ElementTree.SubElement(self.open, "data").text = data

    def all(self, path):
        return self.root.findall(f".//{path}")

    def texts(self, path):
        return [text_of(element) for element in self.all(path)]

    @property
    def cards(self):
        cards = ([text_of(line) for line in card] for card in self.all("div[@class='cards']/div"))
        return {name: lines for name, *lines in cards}

    @property
    def warnings(self):
        return self.texts("ul[@class='warnings']/li")

    def tables(self, *headings):
        """Those with these headings. A cell is its number if it has one, and else its text."""
        found = []
        for table in self.all("table"):
            names = [text_of(heading) for heading in table.iter("th")]
            if set(headings) <= set(names):
                rows = (map(Cell.of, row.iter("td")) for row in table.findall("tbody/tr"))
                found.append([dict(zip(names, row)) for row in rows])
        return found

    def table(self, *headings):
        return only(self.tables(*headings))

    @property
    def timelines(self):
        timelines = []
        for element in self.all("div[@class='timeline']"):
            data = json.loads(text_of(element.find("script")))
            labels = map(text_of, element.iter("label"))
            names = text_of(element.find("div[@class='names']")).split("\n")
            data["strands"] = dict(zip(labels, data["strands"]))
            data["bars"] = [(names[bar[4]], *bar[:3], bar[5]) for bar in data["bars"]]
            timelines.append(data)
        return timelines

    @property
    def flame(self):
        """Each box's level, name, share of the width, and what the pointer shows."""
        boxes = []
        for box in only(self.all("div[@class='flame']")).iter("div"):
            place = dict(re.findall(r"--(\w+):([\d.]+)", box.get("style")))
            if "y" in place:
                name = text_of(box.find("span"))
                boxes.append((int(place["y"]), name, float(place["w"]), box.get("title")))
        return boxes


class Cell(float):
    @staticmethod
    def of(element):
        if "data-v" not in element.attrib:
            return text_of(element)
        cell = Cell(element.get("data-v"))
        cell.text = text_of(element)
        return cell


def text_of(element):
    return "".join(element.itertext()).strip()


def report(*args, **options):
    joulekit("report", *args, "-o", "report.html", **options)
    return Page("report.html")


def write_regions(rows, path="regions.csv"):
    lines = (f"{quoted(name)},{start:.6f},{end:.6f}\n" for name, start, end in rows)
    Path(path).write_text("name,start_s,end_s\n" + "".join(lines), encoding="utf-8")
    return f"--regions={path}"


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def write_spiky_log(seconds, spikes):
    """1 kHz of ripple from 100 to 106 W, but for `spikes`: watts by the sample's number."""
    usual = [f".{ms:03},{100 + ms * 37 % 7}\n" for ms in range(1000)]
    by_second = {}
    for sample, watts in spikes.items():
        rows = by_second.setdefault(sample // 1000, list(usual))
        rows[sample % 1000] = f".{sample % 1000:03},{watts}\n"
    with open("long.csv", "w") as log:
        log.write("time_s,power_w\n")
        for second in range(seconds):
            log.write(str(second).join(["", *by_second.get(second, usual)]))
    return "long.csv"
