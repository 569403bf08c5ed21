// Shows the answer at the report's sliders. Every answer was worked out in Python (sliders.py):
// nothing is computed here, and users' text is only ever set as text.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function drawTable([heading, ...rows]) {
  const table = element("table");
  table.createTHead().insertRow().append(...heading.map((name) => element("th", name)));
  const body = table.createTBody();
  for (const [label, ...cells] of rows) {
    body.insertRow().append(element("th", label), ...cells.map((cell) => element("td", cell)));
  }
  return table;
}

function startSliders({ sliders, standings, parts, answers }) {
  const panel = document.getElementById("sliders");
  const inputs = [...panel.querySelectorAll("input")];
  const back = panel.querySelector("button");
  // The answers are listed with the last slider changing fastest.
  const answerAt = (places) =>
    answers[places.reduce((index, place, i) => index * sliders[i].steps.length + place, 0)];

  function draw() {
    const places = inputs.map((input) => input.valueAsNumber);
    inputs.forEach((input, i) => {
      const { steps } = sliders[i];
      const marks = steps.map((step, place) => {
        const [standing] = answerAt(places.map((held, j) => (j === i ? place : held)));
        const mark = element("span", standings[standing].glyph);
        mark.style.color = standings[standing].colour;
        mark.title = `${step}: ${standings[standing].words}`;
        return mark;
      });
      input.setAttribute("aria-valuetext", steps[places[i]]);
      input.parentElement.querySelector("output").textContent = steps[places[i]];
      input.parentElement.querySelector(".marks").replaceChildren(...marks);
    });
    const shown = answerAt(places).slice(1).map((index) => parts[index]);
    document.getElementById("looked-up").replaceChildren(
      ...shown.map(([kind, part]) => (kind === "table" ? drawTable(part) : element("p", part, kind))),
    );
    const moved = places.some((place, i) => place !== sliders[i].start);
    panel.classList.toggle("moved", moved);
    back.disabled = !moved;
  }

  back.addEventListener("click", () => {
    inputs.forEach((input, i) => (input.value = sliders[i].start));
    draw();
  });
  panel.addEventListener("input", draw);
  draw();
  panel.hidden = false;
}

startSliders(data.sliders);
