SITE = {
    "_config.yml": "url: https://kiln.example\nbaseurl: /v1\nplan: {name: pro}\nheat: 1.10",
    "_data/cones.yml": "- {name: six, heat: 1222, is-new: yes}\n- {name: four, heat: 1186, t: ''}",
    "_data/shop/clay.csv": "name,price\nred,3\nwhite,\n",
    "_includes/badge.html": "{{ include.word }} {{ include.n | default: 0 }}",
    "_includes/hide.html": "{% assign a = false %}",
    "_includes/draft.md": "---\ndraft: true\n---\nUNPUB",
    "_posts/2020-01-02-lit.md": "Lit",
}
CONES = "{% for c in site.data.cones %}"
FILLED = {
    "{{ page.title | upcase }} {{ site.plan.name }} {{ site['heat'] }}": "KILN pro 1.10",
    CONES + "\n| {{ c.name }} |\n{% endfor %}": "| six |\n| four |",
    CONES + "\n{{ c.name }}\n{% endfor %}": "six\n\nfour",
    CONES + "{% if c.is-new %}new {% elsif c.t %}old{% endif %}{% endfor %}": "new old",
    "{% for n in (1..9) offset:1 limit:2 reversed %}{{ n }}{{ forloop.last }}{% endfor %}": (
        "3false2true"
    ),
    "{% for n in (1..9) %}{% if n > 2 %}{% break %}{% endif %}{{ n }}{% endfor %}": "12",
    "{{ site.data.cones | sort: 'heat' | map: 'name' | join: ', ' }}": "four, six",
    "{% assign c = site.data.cones | where_exp: 'c', 'c.heat < 1200' %}{{ c[0].name }}": "four",
    "{{ site.data.shop.clay | where: 'price', 3 | map: 'name' }}": "red",
    "{% capture w %}a {{- ' b' }}{% endcapture %}{% include badge.html word=w %}": "a b 0",
    '{% include badge.html word="\\"a\\"" n=2 %}': '"a" 2',
    "{% if false and false or true %}a{% else %}b{% endif %}": "b",
    "`{% raw %}{% if a %}{{ b }}{% endraw %}` {{ '{{' }}": "`{% if a %}{{ b }}` {{",
    "{% highlight ruby linenos %}\nfire({{ 2 | times: 3 }})\n{% endhighlight %}": (
        "```ruby\nfire(6)\n```"
    ),
    "[a]({{ site.url }}{{ site.baseurl }}/b) [c]({{ 'd' | relative_url }})": "[a](/b) [c](/d)",
    "{{ '/b' | absolute_url }}": "https://kiln.example/v1/b",
    "{: .note .warning }\n> Hot.\n\nCold.\n{: .tip}": ":::warning\nHot.\n:::\n\n:::tip\nCold.\n:::",
}
UNDECIDED = [
    "{% if site.plan.seats %}UNPUB{% else %}UNPUB{% endif %}",
    "{% unless page.internal %}UNPUB{% endunless %}",
    "{% assign a = site.posts | size %}{% if a != 1 %}UNPUB{% endif %}",
    "{% assign a = true %}{% if b %}{% assign a = false %}{% endif %}{% if a %}UNPUB{% endif %}",
    "{% assign a = 1 %}{% if b %}{% include hide.html %}{% endif %}{% if a %}UNPUB{% endif %}",
    "{% capture a %}{{ site.role }}{% endcapture %}{% if a != 'public' %}UNPUB{% endif %}",
    CONES + "{% if site.beta %}{% continue %}{% endif %}UNPUB{% endfor %}",
    "{% comment %}{% if a %}{% comment %}{% endcomment %}UNPUB{% endcomment %}{# UNPUB #}",
    "{% capture unused %}UNPUB{% endcapture %}<!-- {{ 'UNPUB' }} -->",
    "{% include draft.md %}{{ site.data['../_config'].heat }}",
    "{% if true %}UNPUB",
]


def pages(texts):
    return {f"p{n}.md": f"---\ntitle: Kiln\n---\n{text}" for n, text in enumerate(texts)}


def test_liquid_is_filled_in_as_jekyll_does(load):
    site = load(SITE | pages(FILLED))
    assert {text: site.find(f"/p{n}").text.strip() for n, text in enumerate(FILLED)} == FILLED


def test_text_that_jekyll_may_not_show_is_withheld(load):
    site = load(SITE | pages(UNDECIDED))
    texts = [site.find(f"/p{n}").text for n in range(len(UNDECIDED))]
    assert [text for text in texts if "UNPUB" in text or "1.10" in text] == []


def test_check_names_what_is_not_known_and_finds_each_line(check):
    text = (
        "{% for p in site.posts %}\n{{ p.url }}\n{% endfor %}\n{{ site.time }}\n"
        + CONES
        + "\n{{ c.name }}\n{% endfor %}\n[a](gone.md) [b]({% post_url 2020-01-02-lit %})"
    )
    report = check(SITE | pages([text]))
    assert [str(problem) for problem in report.omissions if problem.line] == [
        "p0.md:4: only Jekyll can fill in {% for p in site.posts %}",
        "p0.md:7: only Jekyll can fill in {{ site.time }}",
    ]
    assert list(map(str, report.broken_links)) == ["p0.md:11: broken link: gone.md"]


def test_a_broken_data_file_is_named_with_its_fault(check):
    report = check(SITE | pages([CONES + "{% endfor %}"]) | {"_data/cones.yml": "- a\n\tb: c"})
    assert str(report.omissions[0]).startswith("_data/cones.yml:1: data left out: it cannot be")


def test_code_is_left_alone_in_a_page_with_no_front_matter(load):
    site = load(SITE | {"a.md": "{{ site.heat }} `{{ site.heat }}`"})
    assert site.find("/a").text == "1.10 `{{ site.heat }}`"


def test_an_edit_to_a_data_file_is_followed(served, options_for):
    options = options_for(SITE | pages(["{{ site.data.cones.size }}"]))
    site = served(options)
    (options.docs / "_data/cones.yml").write_text("[1, 2, 3]")
    site.refresh()
    assert site.find("/p0").text == "3"


def test_work_and_output_are_bounded(check, monkeypatch):
    monkeypatch.setattr("fanlight.content.formats.liquid.expressions.MAX_STEPS", 50_000)
    aliases = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    texts = [
        "{% for a in (1..99999999999) %}{% endfor %}",
        "{% for a in (1..999) %}{% for b in (1..999) %}{% endfor %}{% endfor %}",
        "{{ 'aaaaaaaaaa'" + " | replace: 'a', 'aaaaaaaaaa'" * 20 + " }}",
        "{{ site.data.bomb.a60 }}",
        "{% for a in (1..999) %}" + "word " * 20 + "{% endfor %}",
        "{% if true %}" * 30,
    ]
    files = SITE | pages(texts) | {"_data/bomb.yml": f"a0: &a0 a\n{aliases}"}
    assert [problem.message for problem in check(files, max_file_bytes=9000).unreadable] == [
        *["skipped: its Liquid passes the limit of 50,000 steps"] * 4,
        "skipped: what its Liquid gives passes the limit of `max_file_bytes`",
        "skipped: its Liquid is nested more than 24 deep",
    ]
