PROSE = "<p>" + "Boats leave the harbour at dawn and return by noon, when the market opens. " * 4 + "</p>"


def app(script, markup=""):
    """A shell whose script may `await`, and writes a line with `say`."""
    return (
        f'<div id="root"></div>{markup}<script type="module">'
        "const say = (text) => root.append(Object.assign(document.createElement('p'), {textContent: text}));"
        "const tried = (name, url, options) => fetch(url, options)"
        ".then((reply) => say(`${name} ${reply.status}`), () => say(`${name} refused`));"
        f"{script}</script>"
    )


def codes(evidence):
    return [warning.code for warning in evidence.warnings]


def paths(site):
    return [request.path for request in site.requests if request.path not in ("/", "/robots.txt")]
