import pytest

import safefetch

XHTML = "application/xhtml+xml"


def read(head, body, content_type=XHTML, codec="utf-8", **options):
    page = f'<html xmlns="http://www.w3.org/1999/xhtml"><head>{head}</head><body>{body}</body></html>'
    source = f'<?xml version="1.0" encoding="{codec}"?>\n{page}'.encode(codec)
    return safefetch.extract(source, content_type=content_type, **{"mode": "full"} | options).markdown.strip()


@pytest.mark.parametrize("content_type", [XHTML, "application/xml", "text/xml"])
@pytest.mark.parametrize(
    ("head", "body"),
    [
        ('<script src="a/b.js?x=>"/>', "<p>Text</p>"),
        ("<title/><style />", "<p>Text</p>"),
        ("", '<h1/><textarea/><iframe src="a"/><div hidden=""/><a href="https://a.test/"/><p>Text</p>'),
        ("", "<p><![CDATA[Text]]><?php a > b ?></p>"),
    ],
)
def test_an_empty_element_ends_where_it_begins(content_type, head, body):
    assert read(head, body, content_type) == "Text"


def test_under_the_html_type_the_slash_means_nothing_as_in_a_browser():
    assert read("", "<h1/>Text", "text/html") == "# Text"


@pytest.mark.parametrize(
    "style",
    [
        "<![CDATA[ p > b { display: none } ]]>",
        "p &gt; b { display: none }",
        "/*<![CDATA[*/ b { display: none } /*]]>*/",
    ],
)
def test_styles_are_read_as_xml_writes_them(style):
    assert read(f"<style>{style}</style>", "<p>Text<b>hidden</b></p>") == "Text"


def test_markup_in_a_script_or_a_cdata_section_is_not_markup():
    script = '<script><![CDATA[ a = "</script><p>hidden</p>" ]]></script>'
    assert read(script, "<pre><![CDATA[<b/> &amp;]]></pre>") == "```\n<b/> &amp;\n```"


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("<unknown>hidden</unknown>hidden<meta>hidden</meta>", "Text"),
        ("", '<h:script xmlns:h="http://www.w3.org/1999/xhtml"><![CDATA[hidden]]></h:script>Text'),
        (
            "",
            '<s:svg xmlns:s="http://www.w3.org/2000/svg"><s:style><![CDATA[<p>hidden]]></s:style></s:svg>Text',
        ),
        ("", '<p STYLE="" style="display:none">hidden</p>Text'),
        ("", "<img><![CDATA[hidden]]></img><iframe><iframe/>hidden</iframe>Text"),
        ("<script><!-- </script> hidden --></script>", "<!-->hidden-->Text"),
        ('<script><![CDATA[<!-- write("<script></script>") ]]></script>', "Text"),
        ('<script src="a.js"/><meta charset="utf-8">', "<p>Text<br>"),
    ],
)
def test_only_what_a_browser_draws_is_read(head, body):
    assert read(head, body) == "Text"


def test_an_entity_is_never_expanded():
    source = '<!DOCTYPE html [<!ENTITY c "x>hidden">]><html><body>a&nbsp;b &c;</body></html>'
    assert safefetch.extract(source, content_type=XHTML).text.split() == ["a", "b", "&c;"]


def test_the_declaration_gives_the_charset_and_raw_mode_the_source():
    assert read("", "<p>Привет</p>", codec="koi8-r") == "Привет"
    assert "<title/>" in read("<title/>", "", mode="raw")
