// Results as tables. The server sorts and pages them, and finds the rows of what is selected in the picture.
import { ask, ui } from "./shared.js";

const { computed, nextTick, reactive, ref, watch } = Vue;

export const ResultTable = {
  props: ["table", "revision"],
  setup(props) {
    const order = reactive({ by: "", lowest: false, offset: props.table.offset ?? 0 });
    const [page, problem, body] = [ref(null), ref(""), ref(null)];
    const isStale = ref(true);
    const size = props.table.size ?? 20;
    let [isReading, next] = [false, null];

    /** One page is asked for at a time, and only the latest wish waits. */
    async function read(turns = false) {
      [next, isStale.value] = [{ turns: turns || Boolean(next?.turns) }, true];
      if (isReading) return;
      isReading = true;
      while (next) {
        const { node, rows, asked } = props.table;
        const wish = { node, rows, asked, size, ...order, step: ui.step, find: ui.selection, turns_to_it: next.turns };
        next = null;
        try {
          [page.value, problem.value] = [await ask("table", { page: wish }), ""];
          if (!next) order.offset = page.value.offset;
          await nextTick();
          if (wish.turns_to_it) body.value?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
        } catch (error) {
          [page.value, problem.value] = [null, error.message];
        }
      }
      isReading = isStale.value = false;
    }
    function change(more) {
      Object.assign(order, more);
      body.value.closest(".rows").scrollTop = 0;
      read();
    }
    const sort = (by) => change({ by, lowest: by === page.value.columns[0] && !page.value.lowest, offset: 0 });
    const turn = (by) => page.value.offset + by * size < page.value.total && change({ offset: Math.max(0, page.value.offset + by * size) });
    function select(row) {
      if (!row.selection) return void (ui.notice = "This row has no place in the picture.");
      const isAgain = JSON.stringify(row.selection) === JSON.stringify(ui.selection);
      ui.chosenRow = { selection: isAgain ? null : row.selection, step: page.value.step };
      ui.selection = ui.chosenRow.selection;
    }
    const walk = (event, by) => body.value.children[[...body.value.children].indexOf(event.target) + by]?.focus();
    const news = computed(() => {
      if (!ui.selection || !page.value || isStale.value) return "";
      if (page.value.found === null) return "The selection has no row here.";
      return page.value.rows.some((row) => row.selected) ? "" : `The selection is row ${page.value.found + 1}, on another page.`;
    });
    watch(() => [props.revision, props.table.asked || ui.step].join(), () => read());
    watch(() => JSON.stringify(ui.selection), () => read(ui.selection !== ui.chosenRow?.selection));
    read(true);
    return { page, problem, body, isStale, news, read, sort, turn, select, walk, spaced: (name) => name.replaceAll("_", " ") };
  },
  template: `
    <div class="result-table" :aria-busy="isStale">
      <div class="bar">
        <small role="status">{{ news || page?.time }}</small>
        <button v-if="news && page.found !== null" type="button" class="link" @click="read(true)">Go to it</button>
        <template v-if="page?.total">
          <span>{{ (page.offset + 1).toLocaleString("en") }}–{{ (page.offset + page.rows.length).toLocaleString("en") }} of {{ page.total.toLocaleString("en") }}</span>
          <tp-tool icon="chevron-left" label="Previous rows" :aria-disabled="!page.offset" @click="turn(-1)" />
          <tp-tool icon="chevron-right" label="Next rows" :aria-disabled="page.offset + page.rows.length >= page.total" @click="turn(1)" />
        </template>
      </div>
      <p v-if="problem" class="warning" role="alert">{{ problem }}</p>
      <div v-else-if="page" class="rows">
        <table :aria-label="table.title">
          <thead><tr>
            <th v-for="(name, number) in page.columns" :key="name" :aria-sort="number ? undefined : page.lowest ? 'ascending' : 'descending'">
              <button type="button" :aria-label="'Sort by ' + spaced(name)" @click="sort(name)">{{ spaced(name) }}<v-icon v-if="!number"
                :icon="page.lowest ? 'mdi-arrow-up' : 'mdi-arrow-down'" size="13" /></button>
            </th>
          </tr></thead>
          <tbody ref="body" @keydown.down.prevent="walk($event, 1)" @keydown.up.prevent="walk($event, -1)">
            <tr v-for="(row, number) in page.rows" :tabindex="number ? -1 : 0" :aria-current="row.selected" @click="select(row)"
              @keydown.enter="select(row)" @keydown.space.prevent="select(row)">
              <td v-for="cell in row.cells">{{ cell }}</td>
            </tr>
          </tbody>
        </table>
        <small>{{ page.total ? page.note : "There are no rows." }}</small>
      </div>
    </div>`,
};

export default {
  components: { ResultTable },
  props: ["picture"],
  setup(props) {
    const table = computed(() => props.picture.tables.find((one) => one.title === ui.table) ?? props.picture.tables[0]);
    return { ui, table };
  },
  template: `
    <section class="tables" aria-label="Result tables">
      <select aria-label="Table" :value="table.title" @change="ui.table = $event.target.value">
        <option v-for="one in picture.tables">{{ one.title }}</option>
      </select>
      <result-table :key="table.title" :table="table" :revision="picture.revision" />
    </section>`,
};
