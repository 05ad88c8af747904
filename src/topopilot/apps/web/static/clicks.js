// The second half of a double click must not act on whatever the first half put under the pointer, nor act again.
const control = ({ target }) => target.closest("button, a, input, textarea, label, canvas, [role]") ?? target;

let first = null;

function filter(event) {
  const own = control(event);
  if (event.detail < 2) return void (first = event.detail ? own : first);
  if (own === first && !own.matches("[type=submit], .once")) return;
  event.stopPropagation();
  event.preventDefault();
}

addEventListener("click", filter, true);
addEventListener("dblclick", filter, true);
