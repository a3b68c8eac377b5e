import pytest

FILLER = (
    "<p>Nothing of note is said in this paragraph, which only takes up room and goes on for a good while.</p>"
)


def buried(*paragraphs):
    return (FILLER * 20).join(["", *(f"<p>{paragraph}</p>" for paragraph in paragraphs), ""])


OPERATORS = buried(
    "The <code>-&gt;</code> operator gives an object.",
    "The <code>-&gt;&gt;</code> operator gives text.",
    "It costs $5, does it?",
    "The variable $? holds the status.",
    "C is older.",
    "C++ is newer.",
    "Use force with care.",
    "Pass --force to overwrite.",
    "Write a ** b for a power.",
    "<b>Bold</b> is no symbol.",
    "Both sides of || are tried.",
)


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("->>", "gives text"),
        ("->", "gives an object"),
        ("what is ->>?", "gives text"),
        ("`->>` operator", "gives text"),
        ('"->> operator"', "gives text"),
        ("->>とは？", "gives text"),
        ("`->>`是什么", "gives text"),
        ("$?是什么", "holds the status"),
        ("$?", "holds the status"),
        ("What does $? mean?", "holds the status"),
        ("c++", "is newer"),
        ("--force", "to overwrite"),
        ("**", "for a power"),
        ("||", "are tried"),
    ],
)
def test_symbols_are_found(served, query, answer):
    assert answer in served(OPERATORS).search(query, 250).text


@pytest.mark.parametrize("query", ["**", "##", "|", "](", "://", "-", "zebra ?"])
def test_markup_is_not_a_symbol_of_the_page(served, query):
    page = (
        '<h2>Is it?</h2><ul><li><b>a</b> <a href="/b">b</a></ul><table><tr><th>c<th>d<tr><td>e<td>f</table>'
    )
    assert served(page).search(query).passages == ()


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("who sang it", "It was sung by a choir."),
        ("winning", "They won at last."),
        ("who is she married to, Ann", "Her husband, says Ann, is Bo."),
    ],
)
def test_other_forms_and_alike_words_count(served, query, answer):
    assert answer in served(buried("Ann is here.", answer)).search(query, 250).text


@pytest.mark.parametrize("query", ["wear", "Ross", "example.com", "men"])
def test_a_word_that_only_resembles_an_irregular_form_is_no_match(served, query):
    assert served(buried("Many worry, as prices rise and the bill came.")).search(query).passages == ()


def test_an_alike_word_is_no_match_by_itself(served):
    assert served(buried("Her husband is Bo.")).search("spouse").passages == ()


def test_a_question_prefers_the_form_of_its_answer(served):
    page = served(buried("The bridge opened to a crowd.", "The bridge opened in 1932 too."))
    assert "1932" in page.search("when did the bridge open", 200).text


def test_a_question_about_the_subject_gets_the_lead(served):
    lead = (
        "Blue Harbour is a ballad by Ann Lee, from her second album, and it stayed in the charts for a year. "
    )
    rest = (f"Critic {n} says that Blue Harbour is the song that a band performs best." for n in range(30))
    page = f"<title>Blue Harbour</title><p>{lead}{'It is slow and it is long. ' * 3}</p>{buried(*rest)}"
    assert "Ann Lee" in served(page).search("who performs blue harbour", 1000).text


def test_references_rank_below_the_text(served):
    page = f"{buried('The tunnel was dug by hand, over many years.')}<h2>References</h2><p>The tunnel.</p>"
    assert "by hand" in served(page).search("tunnel", 250).text


def test_a_passage_ends_before_its_footnote_marks(served):
    note = '<sup><a href="#note-1">[1]</a></sup>'
    text = (
        f"The river is long, and it runs through three countries to the sea.{note} Otters live in it.{note}"
    )
    found = served(f'<h2>River</h2><p id="first">{text} {"It is wide. " * 40}</p>{FILLER * 9}').search(
        "countries"
    )
    assert "to the sea." in found.content
    assert found.content.partition("to the sea.")[2][:1] in ("", "\n")
    assert {passage.heading for passage in found.passages} == {"River"}


def test_a_sentence_is_not_cut_inside_a_link(served):
    page = f'<p>{"word " * 45}and <a href="/k">John Fitz. Kennedy spoke</a> {"word " * 45}</p>'
    assert "[John Fitz. Kennedy spoke](" in served(page).search("kennedy", 700).content
