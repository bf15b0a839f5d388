// What the timeline says in words.

function callsText(timeline, thread, time, regions) {
  const { innermost, levels } = lanesOf(timeline, thread);
  const calls = (timeline.bin ? [innermost] : levels)
    .map((lane) => [lane, spanAt(lane, time)])
    .filter(([, span]) => span >= 0);
  if (calls.length === 0) return "not running";
  const names = calls
    .slice(-6)
    .map(([lane, span]) => regions[lane.regions[span]].name)
    .join(" › ");
  if (timeline.bin) return `mostly ${names}`;
  const [lane, span] = calls.at(-1);
  const [start, end] = [lane.starts[span], lane.ends[span]];
  const mayBeCut = timeline.is_excerpt && (start === levels[0].starts[0] || end === levels[0].ends.at(-1));
  return `${names}, a call of ${mayBeCut ? "at least " : ""}${timeText(end - start)}`;
}

function messageText({ threads }, [sender, sent, receiver, received, bytes]) {
  const way = `from rank ${threads[sender].rank} to rank ${threads[receiver].rank}`;
  return `${sizeText(bytes)} ${way}, received after ${timeText(received - sent)}`;
}

function linesText(timeline, drawn, inSight) {
  if (timeline.is_sample) return `a sample of ${counted(drawn, "message")}`;
  return `${drawn < inSight ? `${countText(drawn)} of ` : ""}${counted(inSight, "message")}`;
}

const shellWord = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function excerptAdvice(run, from, to) {
  const span = `--from ${Math.floor(from)}ns --to-time ${Math.ceil(to)}ns`;
  const command = `tracefold report ${shellWord(run.path)} --html excerpt.html ${span}`;
  return ["For a closer look at this span: ", element("code", {}, command)];
}
