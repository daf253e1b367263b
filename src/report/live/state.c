#include "report/live/state.h"

#include <string.h>
#include <sys/ttydefaults.h>

static void erase_character(char *text)
{
	size_t length = strlen(text);

	while (length && ((uint8_t)text[--length] & 0xc0) == 0x80)
		continue;
	text[length] = '\0';
}

static void edit_filter(struct live_state *state, int key)
{
	char *filter = state->query.filter;
	size_t length = strlen(filter);

	if (key == PRESS_BACKSPACE) {
		erase_character(filter);
	} else if (key == PRESS_ESCAPE || key == CTRL('u')) {
		filter[0] = '\0';
	} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof(state->query.filter)) {
		filter[length] = (char)key;
		filter[length + 1] = '\0';
	}
	state->typing = key != '\n' && key != PRESS_ESCAPE;
	state->cursor = 0;
}

/* How many lines the key moves by. */
static int64_t distance(const struct live_state *state, int key)
{
	switch (key) {
	case PRESS_UP:
	case 'k':
		return -1;
	case PRESS_DOWN:
	case 'j':
		return 1;
	case PRESS_PAGE_UP:
		return -state->body_height;
	case PRESS_PAGE_DOWN:
		return state->body_height;
	case PRESS_HOME:
	case 'g':
		return -INT32_MAX;
	case PRESS_END:
	case 'G':
		return INT32_MAX;
	default:
		return 0;
	}
}

static void show_page(struct live_state *state, enum live_page page)
{
	state->page = page;
	state->scroll = 0;
}

static void show_table(struct live_state *state)
{
	show_page(state, PAGE_TABLE);
	state->cursor = 0;
}

static void show_tab(struct live_state *state, int tab)
{
	state->query.tab = (enum live_tab)((tab + TAB_COUNT) % TAB_COUNT);
	show_table(state);
}

static void sort_by(struct live_state *state, int column)
{
	state->query.sort = (enum live_column)((column + LIVE_COLUMN_COUNT) % LIVE_COLUMN_COUNT);
	state->query.reversed = false;
	show_table(state);
}

bool live_state_press(struct live_state *state, int key)
{
	struct live_query *query = &state->query;

	if (key == CTRL('c'))
		return false;
	if (state->typing) {
		edit_filter(state, key);
		return true;
	}
	switch (key) {
	case 'q':
		return false;
	case '1' ... '0' + TAB_COUNT:
		show_tab(state, key - '1');
		break;
	case '\t':
	case PRESS_RIGHT:
	case PRESS_LEFT:
		show_tab(state, (int)query->tab + (key == PRESS_LEFT ? -1 : 1));
		break;
	case 's':
	case 'S':
		sort_by(state, (int)query->sort + (key == 'S' ? -1 : 1));
		break;
	case 'r':
		query->reversed = !query->reversed;
		show_table(state);
		break;
	case '/':
		state->typing = true;
		show_table(state);
		break;
	case 'w':
		query->whole_run = !query->whole_run;
		break;
	case 'p':
	case ' ':
		state->paused = !state->paused;
		break;
	case '?':
		show_page(state, state->page == PAGE_HELP ? PAGE_TABLE : PAGE_HELP);
		break;
	case '\n':
		show_page(state,
			  state->page == PAGE_TABLE && state->chosen ? PAGE_ROW : PAGE_TABLE);
		break;
	case PRESS_ESCAPE:
	case PRESS_BACKSPACE:
		if (state->page == PAGE_TABLE)
			query->filter[0] = '\0';
		show_page(state, PAGE_TABLE);
		break;
	default:
		*(state->page == PAGE_TABLE ? &state->cursor : &state->scroll) +=
			distance(state, key);
	}
	return true;
}
