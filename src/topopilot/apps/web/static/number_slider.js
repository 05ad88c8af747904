// A slider under a form's box for a number, or two under that for a range. The keyboard has the box, so Tab skips them.
const { computed } = Vue;

export default {
  props: ["field", "stops", "modelValue"],
  emits: ["update:modelValue"],
  setup(props, { emit }) {
    const isRange = props.field.form === "range";
    const placeOf = (text) => {
      const value = parseFloat(text) / (text.trim().endsWith("%") ? 100 : 1);
      return Number.isNaN(value) ? null : Math.max(0, props.stops.findLastIndex((stop) => stop <= value));
    };
    /** A lone slider has one more place at its left end, which empties the box. */
    const places = computed(() => {
      const [first, second = ""] = String(props.modelValue ?? "").split(", ");
      return isRange ? [placeOf(first) ?? 0, placeOf(second) ?? props.stops.length - 1] : [placeOf(first) ?? -1];
    });
    function move(number, place) {
      const moved = places.value.with(number, place).toSorted((a, b) => a - b);
      emit("update:modelValue", moved.map((one) => props.stops[one] ?? "").join(", "));
    }
    const name = (number) => `Slide ${isRange ? `the ${number ? "high" : "low"} end of ` : ""}${props.field.name}`;
    return { isRange, places, move, name };
  },
  template: `
    <input v-for="(place, number) in places" class="number-slider" type="range" tabindex="-1" :min="isRange ? 0 : -1"
      :max="stops.length - 1" :value="place" :aria-label="name(number)" :aria-valuetext="String(stops[place] ?? 'none')"
      @input="move(number, $event.target.valueAsNumber)">`,
};
