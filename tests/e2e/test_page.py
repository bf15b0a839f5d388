"""report --html, in headless Chromium: the numbers in each view, mouse and keys, odd names, and no network."""
import json
import os
import re
import shutil
import sys
from collections import Counter, defaultdict
from contextlib import closing

import pytest

from harness import PROJECT, launcher
from made_traces import write_ring

sys.path.insert(0, str(PROJECT / "benchmarks"))
from browser import SHIFT, Browser  # noqa: E402

SAMPLES = sorted((PROJECT.parent / "shared/samples").glob("*/*/*.cubex"))
SAMPLES += sorted((PROJECT.parent / "shared/samples").glob("*/*/traces.otf2"))
GUTTER, AXIS = 76, 22
UNITS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1}


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.press = browser.press

    def each(self, selector, expression):
        return self.browser.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(it => {expression})")

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def text(self, selector):
        return " ".join(self.texts(selector))

    def rows(self, tree):
        return dict(self.each(f"#{tree} .row", "['.name', '.value'].map(part => it.querySelector(part)?.textContent)"))

    def box(self, selector, name=None):
        """Scrolls there. `name` picks the element by its text."""
        [box] = self.browser.evaluate(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter(it => {json.dumps(name)} === null || it.textContent === {json.dumps(name)}).slice(0, 1)
            .map(it => (it.scrollIntoView({{block: "nearest"}}), it.getBoundingClientRect().toJSON()))""")
        return box

    def click(self, selector, name=None, left=None):
        box = self.box(selector, name)
        place = [box["x"] + (box["width"] / 2 if left is None else left), box["y"] + box["height"] / 2]
        self.drag(place, place)

    def choose(self, tree, name):
        self.click(f"#{tree} .name", name)

    def toggle(self, tree, name):
        self.click(f"#{tree} .name", name, left=-9)

    def place(self, view, across, down):
        """As shares of the field inside the canvas's axes."""
        box = self.box(f"#{view} canvas")
        return [box["x"] + GUTTER + across * (box["width"] - GUTTER - 1),
                box["y"] + AXIS + down * (box["height"] - AXIS)]

    def point(self, view, across, down):
        self.browser.mouse("Moved", self.place(view, across, down))
        return self.text(f"#{view} .readout")

    def drag(self, start, end, modifiers=0):
        for action, place in (("Moved", start), ("Pressed", start), ("Moved", end), ("Released", end)):
            self.browser.mouse(action, place, modifiers)

    def colour(self, view, across, down):
        [colour] = self.each(f"#{view} canvas", f"""[...it.getContext("2d").getImageData(
            {GUTTER} + {across} * (it.width - {GUTTER}), {AXIS} + {down} * (it.height - {AXIS}), 1, 1).data]""")
        return "#%02x%02x%02x" % tuple(colour[:3])

    def lacking(self):
        return set(self.each("section > .needs", "it.parentElement.id"))

    def check(self):
        """Canvases that are read back get a hint on speed."""
        assert [problem for problem in self.browser.problems if "willReadFrequently" not in str(problem)] == []
        assert len(self.browser.requests) == 1
        assert not re.search(r"NaN|undefined|Infinity|\[object|\bnull\b", self.text("main"))


def seconds(text):
    number, unit = text.split()[-2:]
    return pytest.approx(float(number) * UNITS[unit], rel=0.006)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("there is no chromium")
    with closing(Browser(tmp_path_factory.mktemp("chromium"))) as opened:
        yield opened


@pytest.fixture
def page_of(shop, browser):
    page = Page(browser)

    def make(run, *options):
        if (shop / "page.html").exists():
            page.check()
            (shop / "page.html").unlink()
        result = shop.run("tracefold", "report", run, "--html", "page.html", *options)
        assert result.stdout == result.stderr == ""
        browser.open(shop / "page.html")
        return page

    yield make
    page.check()


@pytest.fixture(scope="module")
def runs(module_shop):
    write_ring(module_shop / "ring", 4, 10)
    heat = [*launcher("openmpi", 2), module_shop.build("mpicc.openmpi", PROJECT / "examples/heat.c", "-g")]
    module_shop.run(*heat, 40, 50, mode="profile,folded", dir="drawn")
    module_shop.run(*heat, 6000, 4, mode="folded", timing="exact", dir="long")
    return module_shop


def test_the_trees_are_linked(runs, page_of):
    page = page_of(runs / "ring")
    assert page.text(".facts").startswith("4 ranks · 10.0 ms")
    assert page.rows("metrics").items() >= {"Time": "40.0 ms", "Visits": "128", "Bytes sent": "97.7 KiB"}.items()
    assert page.rows("calls").items() >= {"main": "8.00 ms", "work": "10.0 ms", "MPI_Recv": "21.6 ms"}.items()
    page.choose("calls", "work")
    assert page.rows("ranks") == {"All ranks": "10.0 ms", "left": "2.00 ms", "right": "8.00 ms", "rank 0": "1.00 ms",
                                  "rank 1": "1.00 ms", "rank 2": "7.00 ms", "rank 3": "1.00 ms"}
    assert "mean 2.50 ms, most 7.00 ms (rank 2)" in page.text("#ranks + .readout")
    page.toggle("calls", "main")
    assert "work" not in page.rows("calls")
    assert page.rows("calls")["main"] == page.rows("ranks")["All ranks"] == "40.0 ms"

    page.choose("metrics", "Time")
    page.press("ArrowRight", "ArrowDown", "ArrowDown")
    assert page.rows("metrics").items() >= {"Time": "0 ns", "Outside MPI": "18.0 ms", "MPI": "22.0 ms"}.items()
    assert (page.rows("calls")["main"], page.rows("ranks")["rank 2"]) == ("22.0 ms", "1.00 ms")
    page.press("Tab", "ArrowRight")
    assert page.rows("calls").items() >= {"main": "0 ns", "work": "0 ns", "MPI_Send": "400 µs"}.items()
    page.choose("metrics", "Bytes sent")
    page.choose("calls", "MPI_Send")
    assert page.rows("ranks")["rank 3"] == "39.1 KiB"


def test_findings_lead_to_waits_and_their_causes(shop, runs, page_of):
    analysis = shop.json("analyze", runs / "ring")
    page = page_of(runs / "ring")
    assert len(page.texts(".findings li")) == len(analysis["findings"]) > 0
    assert analysis["findings"][0]["text"].startswith(page.texts(".findings p")[0])
    assert page.texts(".tile b")[:2] == [f"{analysis['efficiency'][key]:.1%}" for key in ("parallel", "load_balance")]
    page.click("#findings .link")
    assert page.texts(".row[aria-selected=true] .name") == ["Delay costs", "work", "rank 2"]
    assert analysis["causes"][0]["seconds"] == seconds(page.rows("ranks")["rank 2"])
    for metric in ("Time", "MPI", "Waiting"):
        page.toggle("metrics", metric)
    page.choose("metrics", "Late sender")
    page.choose("calls", "MPI_Recv")
    assert page.rows("metrics").items() >= {"Late sender": "5.90 ms", "Point-to-point": "16.1 ms"}.items()
    assert (page.rows("ranks")["rank 3"], page.rows("ranks")["rank 0"]) == ("5.90 ms", "0 ns")
    assert re.fullmatch(r"rank 2, step \d: 900 µs", page.point("effort", 0.5, 0.6))


def test_the_flame_graph_follows_the_trees_and_zooms(runs, page_of):
    page = page_of(runs / "ring")

    def widths():
        return dict(page.each(".flames button", "[it.textContent, Math.round(parseFloat(it.style.width))]"))

    assert widths().items() >= {"main": 100, "MPI_Recv": 54, "work": 25}.items()
    page.choose("ranks", "rank 2")
    assert widths()["work"] == 70
    page.click(".flames button", "work")
    assert widths()["work"] == 100 and "MPI_Recv" not in widths()
    assert page.text("#flame .readout") == "work (ring.c:7): 7.00 ms (70.0%), 7.00 ms without callees"
    page.press("ArrowUp", "Enter", "ArrowDown", "ArrowRight", "ArrowRight")
    assert page.text("#flame .readout").startswith("MPI_Send: 100 µs")


def test_heat_map_timeline_and_matrix(runs, browser, page_of):
    page = page_of(runs / "ring")
    assert re.fullmatch(r"rank 0, 3\.\d+ ms to 3\.\d+ ms: 100.0% in MPI, 0 B sent, 0 calls",
                        page.point("heat", 0.34, 0.1))
    assert "rank 2, " in page.point("heat", 0.34, 0.6) and ": 0.0% in MPI" in page.text("#heat .readout")
    assert (page.colour("heat", 0.44, 0.1), page.colour("heat", 0.44, 0.6)) == ("#a3202f", "#f1f4f9")
    browser.set_theme("dark")
    assert page.colour("heat", 0.44, 0.6) == "#222a36"
    browser.set_theme("light")

    assert page.text(".range") == "0 to 10.00 ms · 40 messages"
    assert page.point("timeline", 0.34, 0.6).endswith("main › work, a call of 700 µs")
    assert page.point("timeline", 0.38, 0.85).endswith("2.93 KiB from rank 2 to rank 3, received after 100 µs")
    assert page.colour("timeline", 0.34, 0.52) == page.colour("timeline", 0.305, 0.02)
    assert page.colour("timeline", 0.34, 0.52) != page.colour("timeline", 0.36, 0.02)
    page.drag(page.place("timeline", 0.2, 0.5), page.place("timeline", 0.4, 0.5))
    assert page.text(".range") == "2.000 ms to 4.000 ms · 8 messages"
    page.drag(page.place("timeline", 0.75, 0.5), page.place("timeline", 0.25, 0.5), SHIFT)
    page.press("+", "ArrowRight", "ArrowDown")
    assert page.text(".range").startswith("3.600 ms to 4.600 ms")
    assert page.text("#timeline .readout").startswith("rank 0, thread 0, at 4.100")
    page.click("#timeline label", " Call stacks")
    assert "main" in page.texts(".legend span")

    page.drag(page.place("heat", 0.74, 0.6), page.place("heat", 0.74, 0.6))
    assert re.fullmatch(r"rank 2, thread 0, at 7\.[34]\d+ ms: .* work, a call of 700 µs",
                        page.text("#timeline .readout"))

    assert page.point("matrix", 0.1, 0.9) == "rank 3 to rank 0: 10 messages, 39.1 KiB"
    assert page.point("matrix", 0.9, 0.1) == "rank 0 to rank 3: 0 messages, 0 B"
    assert page.texts("#matrix td")[:3] == ["rank 3 to rank 0", "10", "39.1 KiB"]
    assert page.lacking() == {"loops"} and "tracefold import" in page.text("#loops")


def test_each_file_shows_what_it_holds(shop, runs, page_of):
    regions = shop.regions(runs / "drawn")
    page = page_of(runs / "drawn/profile.cubex")
    assert page.lacking() == {"heat", "timeline", "effort", "matrix", "loops"}
    assert "TRACEFOLD_TIMING=exact" in page.text("#timeline") and "TRACEFOLD_MODE=folded" in page.text("#loops")
    assert regions["MPI_Init"]["inclusive_seconds"] == seconds(page.rows("calls")["MPI_Init"])

    page = page_of(runs / "drawn/trace.tfold")
    assert page.lacking() == {"heat", "timeline", "effort"} and page.rows("ranks")["rank 1"].startswith("≈")
    assert page.point("matrix", 0.9, 0.1) == "rank 0 to rank 1: 40 messages, 15.6 KiB"
    page.click("#nest .name")
    page.press("Home", "PageDown")
    lines = page.texts("#nest .name")
    dumped = shop.run("tracefold", "dump", runs / "drawn", "--loops", "--rank", 0).stdout
    assert "loop 20x (mean of 2 entries)" in lines and all(line in dumped for line in lines)
    page.choose("nest", "exchange_halos" + next(line for line in lines if "exchange_halos" in line)[14:])
    counts = [text.split(" × ")[0] for text in page.texts(".histograms h3 + p")]
    listed = re.search(r"exchange_halos.*\n( {40}.*\n)*", dumped)[0]
    assert counts == re.findall(r"(\d+) x ", listed) != []

    page = page_of(runs / "drawn")
    assert page.lacking() == {"heat", "timeline", "effort"} and not page.rows("ranks")["rank 1"].startswith("≈")


def test_a_long_run_is_aggregated_and_names_its_excerpt(shop, runs, page_of):
    page = page_of(runs / "long")
    events = shop.json("info", runs / "long")["events"]
    assert page.lacking() == set() and f"Aggregated: these are {events:,} events" in page.text("#timeline .note")
    assert re.match(r"rank 0, thread 0, at .*: mostly \w+", page.point("timeline", 0.5, 0.2))
    assert page.point("matrix", 0.9, 0.1) == "rank 0 to rank 1: 6,000 messages, 188 KiB"
    page.drag(page.place("timeline", 0.5, 0.5), page.place("timeline", 0.9, 0.5))
    span = page.text(".range").split(" · ")[0]
    page = page_of(runs / "long", *page.text("#timeline code").split()[-4:], "--ranks", "1")
    assert "excerpt of ranks 1 " in page.text("#timeline .note") and page.text(".range").startswith(span)
    assert re.match(r"rank 1, thread 0, at .*, a call of ", page.point("timeline", 0.5, 0.5))


def test_each_bin_has_the_region_with_most_of_its_time(shop, runs, page_of):
    data = json.loads(page_of(runs / "long").text("#data"))
    start, width, steps = data["timeline"]["from"], data["timeline"]["bin"], data["timeline"]["threads"][1]["steps"]
    shown = [data["regions"][region]["name"] for bins, region in zip(steps[::2], steps[1::2]) for _ in range(bins)]
    times, stack, last = defaultdict(Counter), [], 0
    dumped = shop.run("tracefold", "dump", runs / "long", "--rank", 1, "--causal").stdout
    for kind, region, whole, part in re.findall(r'"(enter|leave)","region":"(.*?)","time":(\d+)\.(\d+)', dumped):
        now = int(whole + part) - start
        for index in range(last // width, now // width + 1) if stack else ():
            times[index][stack[-1]] += min(now, (index + 1) * width) - max(last, index * width)
        stack.append(region) if kind == "enter" else stack.pop()
        last = now
    assert len(set(shown)) > 3 and len(times) > 50_000
    # The page gives each message 2 ns at least.
    assert all(own[shown[index]] >= max(own.values()) - 8 for index, own in times.items() if own.total() > 8)


def test_an_excerpt_cuts_only_the_views_of_time(runs, page_of):
    page = page_of(runs / "ring", "--from", "2.3ms", "--to-time", "4.3ms", "--ranks", "2-3")
    assert page.text(".range") == "2.300 ms to 4.300 ms · 2 messages"
    assert page.point("timeline", 0.1, 0.2).endswith("work, a call of at least 400 µs")
    assert page.point("timeline", 0.5, 0.2).endswith("work, a call of 700 µs")
    assert "show the whole run" in page.text("#heat .note") and page.rows("metrics")["Time"] == "40.0 ms"


def test_threads_without_mpi_and_a_killed_job(shop, page_of):
    (shop / "dies.c").write_text("""
        #include <pthread.h>
        #include <signal.h>
        #include <unistd.h>
        void* nap(void* unused) { usleep(2000); return unused; }
        int main(void) { pthread_t other; pthread_create(&other, 0, nap, 0); pthread_join(other, 0); raise(SIGKILL); }
        """)
    shop.run(shop.build("gcc", shop / "dies.c", "-pthread"), mode="folded", timing="exact", dir="run", status=-9)
    page = page_of("run")
    assert "not complete" in page.text(".warning") and "1 rank · 2 threads" in page.text(".facts")
    assert shop.regions("run")["nap"]["inclusive_seconds"] == seconds(page.rows("calls")["nap"])
    shop.run("tracefold", "recover", "run")
    page = page_of("run")
    assert page.lacking() == {"effort", "matrix"}
    assert page.point("timeline", 0.5, 0.9).startswith("rank 0, thread 1, ")


def test_a_thousand_ranks(shop, page_of):
    write_ring(shop / "wide", 1030, 1, hosts=["node"], helpers=395)
    page = page_of("wide")
    assert "The 100 call paths with the least time are joined" in page.text("#profile .note")
    assert page.rows("metrics")["Visits"] == f"{5 * 1030 + 395:,}"
    assert page.rows("calls")["(smaller calls)"] == "5.05 µs"
    page.choose("calls", "work")
    assert "most 700 µs (rank 2)" in page.text("#ranks + .readout") and len(page.rows("ranks")) < 50
    page.press("Tab", "End")
    assert page.rows("ranks")["rank 1029"] == "100 µs"
    assert page.text("#heat .note") == "A row is 2 ranks together."
    page.each("#heat canvas", "it.focus()")
    page.press("ArrowDown", "ArrowDown", *["ArrowRight"] * 60)
    assert re.match(r"ranks 2–3, .*: 50.0% in MPI", page.text("#heat .readout"))
    assert page.point("matrix", 0.002, 0.002) == "ranks 0–8 to ranks 0–8: 8 messages, 35.2 KiB"
    page.drag(page.place("matrix", 0.002, 0.002), page.place("matrix", 0.002, 0.002))
    assert page.point("matrix", 0.17, 0.05) == "rank 0 to rank 1: 1 message, 1000 B"
    page.each(".lanes", "(it.scrollTop = 1e6)")
    assert page.point("timeline", 0.5, 0.997).startswith("rank 1029, ")


def test_odd_names_stay_text(shop, page_of):
    odd = "</script><img src=x onerror=\"window.hacked=1\">'\u2028"
    program = shop.build("mpicc.openmpi", "odd_names.c")
    shop.run(*launcher("openmpi", 2), program, odd, mode="folded", timing="exact", dir="<b>run")
    page = page_of("<b>run")
    assert odd in page.text("h1")
    page.choose("calls", "main")
    page.press("ArrowRight")
    names = {"</script><script>window.hacked=1</script>", "<!--<script>",
             "'single' \"double\" `${back}` \\ &amp; @data@",
             "line\u2028separator", "not\ufffd\ufffdUTF-8", "new\\x0aline", "__proto__"}
    assert names <= set(page.rows("calls"))
    assert page.each("script", "window.hacked ?? 'no'") == ["no", "no"] and page.texts("img") == []

    write_ring(shop / "ring", 4, 2, work=odd, file=odd, hosts=[odd, "other"])
    page = page_of("ring")
    page.choose("calls", odd)
    assert page.text("#calls + .readout").startswith(f"{odd} ({odd}:7)") and page.rows("ranks")[odd] == "400 µs"
    assert odd in page.point("timeline", 0.2, 0.6) and odd in page.texts(".flames button")
    assert page.each("script", "window.hacked ?? 'no'") == ["no", "no"] and page.texts("img") == []


def test_the_page_may_load_nothing(shop, runs, browser, page_of):
    page_of(runs / "ring")
    (shop / "more.css").write_text("body { display: none; }")
    refused = browser.evaluate("""new Promise((done) => {
        document.addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective));
        document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href: "more.css" }));
    })""")
    assert refused == "style-src-elem"
    browser.open(shop / "page.html")


@pytest.mark.parametrize("file", SAMPLES, ids=[file.parent.name for file in SAMPLES])
def test_other_tools_files(shop, page_of, file):
    regions = shop.json("report", file)["regions"]
    page = page_of(file)
    assert sum(region["exclusive_seconds"] for region in regions) == seconds(page.rows("metrics")["Time"])
    assert page.rows("metrics")["Visits"] == f"{sum(region['visits'] for region in regions):,}"
    assert ("timeline" in page.lacking()) == (file.suffix == ".cubex")


@pytest.mark.parametrize("run, options, words", [
    ("ring", ["--html", "mine"], "mine: it already exists"), ("ring", ["--html", "no/page"], "no directory no"),
    ("ring", ["--html", "page", "--json"], "--html does not go with --json"), ("ring", ["--from", "1"], "needs --html"),
    ("ring", ["--html", "page", "--ranks", "4"], "there is no rank 4"), ("absent", ["--html", "page"], "absent"),
    ("drawn", ["--html", "page", "--from", "1ms"], "needs timestamps")])
def test_refusals_leave_nothing(shop, runs, run, options, words):
    (shop / "mine").write_text("data")
    assert words in shop.run("tracefold", "report", runs / run, *options, status=2).stderr
    assert os.listdir(shop.folder) == ["mine"] and (shop / "mine").read_text() == "data"
