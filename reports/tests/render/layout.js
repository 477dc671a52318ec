// Lays each of `pages` out at two widths, and writes what it measured and each fault to a <pre>.

const faults = [];
const measured = { pages: 0, charts: 0, marks: 0 };

function measure(page, width) {
  const fault = (what, element) => faults.push(`${width} px: ${what}: ${element.textContent}`);
  const box = (element) => element.getBoundingClientRect();
  const shown = (selector, within = page) =>
    [...within.querySelectorAll(selector)].filter((element) => element.checkVisibility());

  measured.pages += 1;
  if (page.documentElement.scrollWidth > width) fault("the page scrolls sideways", page.head.querySelector("title"));
  for (const chart of shown(".track, .lane, .lanes svg")) {
    measured.charts += 1;
    if (box(chart).width < width / 3) fault("a chart is squeezed", chart.parentElement);
  }
  for (const mark of shown(".listing .marked")) {
    measured.marks += 1;
    if (box(mark).left < 0 || box(mark).right > width) fault("a mark is off screen", mark);
  }
  for (const axis of shown(".axis")) {
    const labels = shown("span", axis).map(box);
    if (labels.length < 2) fault("an axis has no scale", axis);
    if (labels.some((label, at) => at > 0 && label.left < labels[at - 1].right)) fault("labels overlap", axis);
  }
}

const frames = pages.flatMap((page) => [360, 1280].map((width) => {
  const frame = Object.assign(document.createElement("iframe"), { srcdoc: page, width, height: 9000 });
  return document.body.appendChild(frame);
}));

addEventListener("load", () => {
  for (const frame of frames) measure(frame.contentDocument, Number(frame.width));
  const total = `measured ${measured.pages} pages, ${measured.charts} charts and ${measured.marks} marks`;
  document.body.appendChild(document.createElement("pre")).textContent = [total, ...faults].join("\n");
});
