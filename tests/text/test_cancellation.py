import pytest
from markdown_it import MarkdownIt

from safefetch import FetchError
from safefetch.text.cancellation import TimeLimit, add_checkpoints, limited_by


@pytest.mark.parametrize(
    "block",
    ["a\n" * 100, "-\n" * 100, "> a\n" + "a\n" * 100, "a|b\n-|-\n" + "a|b\n" * 100, "[a\n" + "a\n" * 100],
    ids=["paragraph", "empty items", "lazy quote", "table", "reference"],
)
def test_parsing_stops_inside_one_long_block(block):
    limit, lines_seen = TimeLimit(float("inf")), []

    def end_the_call_at_line_ten(state, line, end, silent):
        lines_seen.append(line)
        if line >= 10:
            limit.end_now()
        return False

    parser = MarkdownIt("js-default")
    add_checkpoints(parser)
    everywhere = {"alt": ["paragraph", "blockquote", "list", "reference"]}
    parser.block.ruler.before("checkpoint", "clock", end_the_call_at_line_ten, everywhere)
    with limited_by(limit), pytest.raises(FetchError) as stopped:
        parser.parse(block)
    assert stopped.value.code == "deadline_exceeded"
    assert max(lines_seen) == 10
