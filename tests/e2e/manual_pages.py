"""Takes the commands from a Markdown page, types them into one shell, and checks the output that the page shows."""
import collections
import re

Step = collections.namedtuple("Step", "command shown")
END = "--- status"
# What differs from run to run: times, shares, decimals, sizes, and the counts of bytes before a file's name.
MEASURED = re.compile(r"[\d.]+ (?:[nmu]?s|[KM]?i?B)\b|[-+]?[\d.]+%|\d+\.\d+|^\d+(?= \S+/)")


def steps_in(page):
    """A line of an `sh` block is a command. In a `console` block, "$ " starts one, and its output follows."""
    steps = []
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
        for line in block.replace("\\\n", "").splitlines():
            if (kind == "sh" and line.strip()) or (kind == "console" and line.startswith("$ ")):
                steps.append(Step(line.removeprefix("$ "), []))
            elif kind == "console":
                steps[-1].shown.append(line)
    return steps


def form_of(line):
    return MEASURED.sub("#", " ".join(line.split()))


def check_output(step, output):
    """In what is shown, "..." stands for any lines."""
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(form_of(line)) + "\n"
                      for line in step.shown)
    if "ls" in step.command.split()[:1]:
        output = " ".join(output.split())  # On a terminal, it has columns.
    assert re.fullmatch(pattern, "".join(form_of(line) + "\n" for line in output.splitlines())), \
        f"$ {step.command}\n{output}\nThe page shows:\n" + "\n".join(step.shown)


def follow(shop, steps):
    """Returns each command's output. All have to succeed."""
    script = "".join(f"{step.command}\necho \"{END} $?\"\n" for step in steps)
    result = shop.run("bash", "-c", script)
    parts = re.split(rf"{END} (\d+)\n", result.stdout)
    outputs = {}
    assert len(parts) == 2 * len(steps) + 1, result.stderr
    for step, output, status in zip(steps, parts[::2], parts[1::2]):
        assert status == "0", f"$ {step.command}\n{output}{result.stderr}"
        if step.shown:
            check_output(step, output)
        outputs[step.command] = output
    assert "tracefold:" not in result.stderr
    return outputs
