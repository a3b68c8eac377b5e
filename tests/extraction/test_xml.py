import pytest

from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options


def read(source, content_type="application/xml"):
    body = source if isinstance(source, bytes) else source.encode()
    return extract(body, Options(content_type, "https://a.test/blog/feed.xml"))


def rss(*items, prologue=""):
    entries = "".join(f"<item>{item}</item>" for item in items)
    return f"{prologue}<rss><channel><title>News</title>{entries}</channel></rss>"


def codes(document):
    return [notice.code for notice in document.warnings]


def test_rss():
    document = read("""\ufeff
        <?xml version="1.0"?><rss version="2.0"><channel>
        <title>News</title><atom:link href="/feed.xml" rel="self"/><link>https://a.test/</link>
        <language>en</language><pubDate>Tue, 02 Jan 2024 10:00:00 GMT</pubDate>
        <item><title><![CDATA[Vec<T> & you]]></title><link>/posts/1/</link><dc:creator>Ada</dc:creator>
          <description>Short</description><enclosure url="/1.mp3"/>
          <content:encoded><![CDATA[<p>See <a href="more">this</a>.</p>]]></content:encoded></item>
        <item><guid>https://a.test/2</guid><description>&lt;b&gt;Q&A&lt;/b&gt; &mdash; 2</description></item>
        </channel></rss>""")
    assert (document.title, document.date, document.language) == ("News", "2024-01-02", "en")
    assert [h.text for h in document.soup().select("h2")] == ["Vec<T> & you", "https://a.test/2"]
    assert "Ada\n\nSee [this](https://a.test/posts/1/more)." in document.markdown
    assert "**Q&A** — 2" in document.markdown
    assert {"https://a.test/posts/1/", "https://a.test/1.mp3"} < {link.url for link in document.links}
    assert not document.warnings


def test_atom():
    document = read("""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/base/"><title>Log</title>
        <author><name>Ada</name><email>a@a.test</email></author><updated>2024-01-02T00:00:00Z</updated>
        <entry><title type="html">&lt;i&gt;One&lt;/i&gt;</title><link rel="edit" href="e"/><link href="1"/>
          <content type="xhtml"><div><p>a<br/>b <span hidden="">SECRET</span>c</p></div></content></entry>
        <entry><title>Two</title><summary type="text">x &lt;b&gt; y</summary></entry></feed>""")
    assert (document.title, document.author, document.date) == ("Log", "Ada", "2024-01-02")
    assert "## [*One*](https://a.test/base/1)" in document.markdown
    assert " ".join(document.text.split()) == "Log 2024-01-02T00:00:00Z · Ada One a b c Two x <b> y"


def test_rss_1():
    source = "<rdf:RDF><channel><title>Old</title></channel><item><title>One</title></item></rdf:RDF>"
    assert read(source).markdown.strip() == "# Old\n\n## One"


@pytest.mark.parametrize(("root", "entry"), [("urlset", "url"), ("sitemapindex", "sitemap")])
def test_sitemaps(root, entry):
    document = read(
        f"<{root}><{entry}><loc> https://a.test/a_b?x=1&amp;y=2 </loc><lastmod>2024-01-02</lastmod></{entry}>"
        f"<{entry}><loc>https://a.test/2</loc></{entry}></{root}>"
    )
    assert [link.url for link in document.links] == ["https://a.test/a_b?x=1&y=2", "https://a.test/2"]
    assert "2024-01-02" in document.text


def test_entries_cross_the_content_boundary():
    html = '<p>Seen</p><p style="display:none">SECRET</p><!-- SECRET --><img src="https://SECRET.test/">'
    document = read(
        rss(f"<link>javascript:SECRET</link><title>T</title><description><![CDATA[{html}]]></description>")
    )
    assert "Seen" in document.text
    assert "secret" not in repr(document).lower()
    assert codes(document) == ["hidden_text_removed"]


@pytest.mark.parametrize("opener", ["<div hidden>", "<!--", "<script>", "<plaintext>", "</div></div><table>"])
def test_an_entry_cannot_swallow_the_next(opener):
    document = read(rss(f"<description><![CDATA[{opener}]]></description>", "<title>Next</title>"))
    assert "## Next" in document.markdown


LAUGHS = '<!ENTITY e0 "SECRET">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("wrap", [lambda text: rss(f"<title>{text}</title>"), "<data>{}</data>".format])
def test_entities_are_never_expanded(tmp_path, wrap, encoding):
    (tmp_path / "file").write_text("SECRET")
    doctype = (
        f'<!DOCTYPE r [<!-- ]> --> {LAUGHS} <!ENTITY q "]>"> <!ENTITY f SYSTEM "{tmp_path.as_uri()}/file">]>'
    )
    document = read((doctype + wrap("&e0; &e9; &f;")).encode(encoding))
    assert "&e0; &e9; &f;" in document.text
    assert "SECRET" not in document.markdown


def test_a_doctype_pieced_together_by_removal_is_not_obeyed():
    document = read(rss("<title>&e0;</title>", prologue='<!DOC<!---->TYPE r [<!ENTITY e0 "x">]>'))
    assert "<title>&e0;</title>" in document.text


def test_other_xml_is_its_source_without_asides():
    kept = '<?xml version="1.0"?>\n<p a="1">\n  <v><![CDATA[<!-- data -->]]></v>{}\n</p>'
    document = read(kept.format("<!-- SECRET --><?note SECRET?>"))
    assert (document.markdown, document.syntax) == (kept.format(""), "text")
    assert codes(document) == ["hidden_text_removed"]


def test_xhtml_is_a_page_however_long_its_prologue():
    document = read(f"<!-- {'x' * 2000} --><html><body><p>Seen</p><p hidden=''>SECRET</p></body></html>")
    assert document.markdown.strip() == "Seen"


def test_a_broken_feed_gives_what_came_before_the_error():
    document = read(rss("<title>One</title>", "<title>Two</oops>", "<title>Three</title>"))
    assert "## One" in document.markdown
    assert codes(document) == ["malformed_xml"]


@pytest.mark.parametrize(
    ("declared", "content_type"), [("windows-1251", "text/xml"), ("utf-8", "text/xml; charset=windows-1251")]
)
def test_encodings(declared, content_type):
    source = rss("<title>Привет</title>", prologue=f"<?xml version='1.0' encoding='{declared}'?>")
    assert "Привет" in read(source.encode("cp1251"), content_type).text


def test_deep_nesting_needs_no_recursion():
    depth = 5000
    assert "deep" in read(rss(f"<title>{'<b>' * depth}deep{'</b>' * depth}</title>")).text
