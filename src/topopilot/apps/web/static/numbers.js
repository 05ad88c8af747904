// Numbers as people type them into a form. Each stays a text, with any unit, for the server to convert and judge.
const GROUPED = /(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d]|,\d)/g;

/** "101,500" is one number. */
export const ungrouped = (text) => text.replace(GROUPED, (digits) => digits.replaceAll(",", ""));

const parts = (text) => text.split(/\s*[,;]\s*|\s+(?=[-+]?\.?\d)/).filter(Boolean);

/** The numbers of a list, which has `count` of them if that is fixed. */
export function numbersIn(name, typed, count) {
  const text = typed.trim();
  const numbers = parts(ungrouped(text));
  if (count && numbers.length !== count) return parts(text);
  if (/^[1-9]\d{0,2}(,[1-9]\d\d){2,}$/.test(text)) {
    throw new Error(`Is ${text} one number or several? For ${name}, put a space after each comma, or leave the commas out.`);
  }
  return numbers;
}
