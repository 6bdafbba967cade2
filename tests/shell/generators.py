"""Random scripts and trees. They name only the stage's stubs, and write only to its directory."""

from ssh_guard.shell import syntax, tree

BARE = [
    *["a", "b", "ab", "-x", "1", "=", "a=b", "a*", "?c", "[ab]b", "%", ",", ":", "é", "a#b", "!", "]", "if", "done"],
    "\\ ",
    "\\$",
    "\\'",
    "\\\\",
    "\\;",
    "a\\\nb",
]
BRACES = [
    "{a,b}",
    "{1..3}",
    "{a,{b,c}d}",
    "{,x}",
    "{}",
    "{a}",
    "{c..a}",
    "{08..10}",
    "{a,",
    "b}",
    "@(ab|x)",
    "!(ab)",
    "~",
    "~/a",
]
ANYTHING = [*"ab *?;&|()<{}#~!=é\n\t\x01", "EOF", "  "]
SINGLE_QUOTED = [*ANYTHING, '"', "\\", "$v", "$(canary)", "`canary`"]
DOUBLE_QUOTED = [*ANYTHING, "'", '\\"', "\\\\", "\\$", "\\a", "\\`", "\\\n", "$ "]
ANSI_C = ["a", " ", "\\n", "\\x41", "\\101", "\\'", "\\\\", "\\e", "\\u00e9", "\\xff", "\\cA", "\\q", '"', "$v"]
OPERAND = [*"ab *?/.#%&;|:-=", "\\}", "\\/", "\\a", "\\\\", "\\$", "'a b'", "'*'", "'}'", "'$v'", "[ab]", "(a)"]
PATTERNS = ["a*", "*.c", '"a"?', "$v"]
ELEMENTS = ["a", "'a b'", "$v", '"$v"', "{b,c}", "a*", "$(say a)", "if", "[2]=b"]
NAMES = ["v", "w", "e", "n", "u", "1", "@", "*"]


class Scripts:
    """Valid bash, in many spellings."""

    def __init__(self, random, portable=False):
        self.random = random
        self.portable = portable  # Favours what `posix=True` can rewrite.
        self.depth = 0

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def some(self, choices, least=0, most=3, separator=""):
        return separator.join(self.pick(*choices) for _ in range(self.random.randint(least, most)))

    def nested(self, make, otherwise):
        if self.depth >= 3:
            return otherwise
        self.depth += 1
        text = make()
        self.depth -= 1
        return text

    def word(self):
        return self.some(
            [
                lambda: self.pick(*BARE),
                lambda: self.pick(*BARE, *BRACES),
                lambda: f"'{self.some(SINGLE_QUOTED)}'",
                lambda: f"$'{self.some(ANSI_C)}'",
                self.double_quoted,
                self.expansion,
            ],
            least=1,
        )

    def double_quoted(self):
        return f'"{self.some([lambda: self.pick(*DOUBLE_QUOTED), self.expansion])}"'

    def expansion(self):
        choices = [
            lambda: "${" + self.pick(*NAMES) + "}",
            lambda: self.pick("$v-", "$1", "$#", "${#v}", "$u."),
            self.parameter,
            self.parameter,
            lambda: f"$( {self.script()})",
            lambda: self.pick("`say \\`say b\\` \\$v`", '`say \\"a b\\" "c"`', "`say a\nsay '\\\\'`"),
            lambda: f"$(({self.arithmetic()}))",
        ]
        return self.nested(lambda: self.pick(*choices), "${v}")

    def arithmetic(self):
        terms = ["1", "n", "$n", "(n + 2)", "${#v}", "${u:-4}", "$(say >/dev/null; echo 2)"]
        return self.some(terms, 1, 3, self.pick("+", " * ", "<<", " < ", "&&", "|"))

    def parameter(self):
        def operand():
            return self.some(
                [lambda: self.pick(*OPERAND), lambda: self.pick(*OPERAND), self.double_quoted, self.expansion]
            )

        forms = [
            lambda: self.pick(":-", "-", ":+", "+") + operand(),
            lambda: self.pick("#", "##", "%", "%%") + operand(),
        ]
        if not self.portable:
            forms += [
                lambda: self.pick("/", "//", "/#", "/%") + operand() + "/" + operand(),
                lambda: self.pick("^^", ",", "@Q", ":1", ": -2:1", "::n", ":n>1?1:0:2", "[0]", "[n-3]:-x", "[@]"),
            ]
        return "${" + self.pick("v", "w", "e", "u") + self.pick(*forms) + "}"

    def command(self):
        program = self.pick("say", "say", "fail", "'say'", "s\\ay", "sa\\\ny", "x=1 say", "2>&1 say")
        redirect = self.pick("", "", "", " 2>/dev/null", " >/dev/null", " &>/dev/null", " >&2", " 3<ab", " >&/dev/null")
        return f"{program} {self.some([self.word], separator=' ')}{redirect}"

    def document(self):
        opener, lines = self.pick("<<EOF", "<<-EOF", "<<'EOF'", "<<\\EOF", '<< E"O"F'), []
        for _ in range(self.random.randint(0, 3)):
            pieces = [*"a '\"()#\t", "\\$", "\\\\", "\\a", "EOFa", "a\\\nb", "${v}", "$(say a)", "`say b`", "${u:-a b}"]
            lines.append("." + self.some(pieces, most=5) + "\n")
        return f"{{ hear {opener}{self.pick('', ' | hear', ' && say')}\n{self.pick('', chr(9)).join(lines)}EOF\n}}"

    def test(self):
        def operand():
            return self.pick("$v", '"$w"', "ab", "'-f'", "$e", "''", "$(say)", "'a b*'")

        forms = [
            operand,
            lambda: f"{self.pick('-n', '-z', '-f', '! -d')} {operand()}",
            lambda: f"{operand()} {self.pick('==', '!=', '=')} {self.pick(operand, *PATTERNS)}",
            lambda: f"$# {self.pick('-eq', '-lt')} 2",
            lambda: self.nested(lambda: f"{self.pick('', '! ')}( {self.test()} )", "a"),
        ]
        if not self.portable:
            regexes = ["^a", "(a|x)\\ ?b", "c$", "'b*'$", "^(a b|c)", "a{1,2}", "\\.c", "[[:alpha:]]+$"]
            forms += [lambda: f"{operand()} =~ {self.pick(*regexes)}", lambda: f"{operand()} < {operand()}"]
        return self.pick(*forms) + self.pick(
            "", "", lambda: self.nested(lambda: self.pick(" && ", " || ") + self.test(), "")
        )

    def array(self):
        assignment = f"{self.pick('', 'declare ')}a=({self.some(ELEMENTS, separator=' ')} [5]=x\n y)"
        return "{ " + assignment + '; a+=(z); say "${a[@]}" ${!a[*]}; }'

    def compound(self):
        script, word = self.script, self.word

        def otherwise():
            return self.pick("", lambda: f"elif {script()}then {script()}", "else say;")

        forms = [
            lambda: f"{{ {script()}}}{self.pick('', ' 2>/dev/null')}",
            lambda: f"( {script()})",
            lambda: f"if {script()}then {script()}{otherwise()} fi",
            lambda: f"for x in {self.some([word], most=2, separator=' ')}; do say $x; {script()}done",
            lambda: f"for x do {script()}done",
            lambda: f"{self.pick('while say', 'until fail')}\ndo {script()}break; done",
            lambda: f"case {word()} in {self.pick('', '(')}a* | {word()}) {script()}\n;; *) say other\nesac",
            lambda: f"{{ {self.pick('f()', 'function f', 'function f ()')} {{ say $1; }}; f {word()}; }}",
            lambda: f'{{ x={word()}; say "$x"; }}',
            lambda: f"[[ {self.test()} ]]",
            lambda: f"hear <<< {word()}",
            # Bash 5.2 itself garbles what follows a here-document in a substitution.
            self.document if self.depth == 1 else self.command,
        ]
        if not self.portable:
            forms += [
                lambda: f"(({self.arithmetic()}))",
                lambda: f"for ((i = 0; i < 2; i++)) {{ {script()}}}",
                self.array,
                lambda: f"hear < <({self.command()})",
                lambda: "case a in a) say 1 ;& b) say 2 ;;& *) say 3 ;; esac",
                lambda: f"((say a); {self.command()} )",
            ]
        return self.pick(*forms)

    def pipeline(self):
        first = self.pick(self.command, lambda: self.nested(self.compound, "say"))
        return self.pick("", "", "", "! ") + first + self.pick("", "", "", " | hear", " |\n hear")

    def script(self):
        def statement():
            chain = self.some([self.pipeline], 1, self.pick(1, 1, 3), self.pick(" && ", "||", " &&\n"))
            return chain + self.pick("; ", "\n", " # it's ) `canary`\n", ";\n\n")

        return self.some([statement], 1, self.pick(1, 2))


HOSTILE = [
    *"'\"\\$`(){}[];&|#!=*@~,:-+/a1 \n\t\x01\x7fé",
    *[
        "$(canary)",
        "`canary`",
        "<(canary)",
        "(canary)",
        ";canary;",
        "\ncanary\n",
        "\nEOF\n",
        "]]",
        "))",
        "a[",
        "a=",
        "$'",
        "@(",
        "]=",
    ],
]


class Trees(Scripts):
    """Trees that no parser would build. `canary` is in their texts, but is never one of their commands."""

    def hostile(self):
        return self.some(HOSTILE, 0, 4)

    def field(self, *usual):
        return self.hostile() if self.random.random() < 0.03 else self.pick(*usual)

    def several(self, make, least=0, most=2):
        return [make() for _ in range(self.random.randint(least, most))]

    def flag(self):
        return self.pick(False, True)

    def word(self):
        return tree.Word(self.several(self.part, 0, 3))

    def expression(self):
        def text():
            return tree.Text(
                self.pick("1", "n", "+", " ", "(1)", "1<(canary)", "'a'", "2#1", self.hostile), self.flag()
            )

        return tree.Word(self.several(lambda: self.pick(text, text, self.part), 1))

    def part(self):
        def text():
            return tree.Text(self.hostile(), self.flag())

        forms = [
            self.parameter,
            self.parameter,
            lambda: tree.CommandSubstitution(self.script(), self.flag()),
            lambda: tree.Arithmetic(self.expression(), self.flag()),
        ]
        return self.pick(text, text, lambda: self.nested(lambda: self.pick(*forms), text()))

    def parameter(self):
        operators = [*syntax.VALUE_OPERATORS, *syntax.PATTERN_OPERATORS, *syntax.REPLACE_OPERATORS, "", ":"]
        operator = self.field(*operators)
        operands = self.several(
            self.expression if operator == ":" else self.word, 1, 1 + (operator in ("/", "//", ":"))
        )
        subscript = self.pick(None, None, None, None, self.expression)
        name = self.field("v", "w", "u", "e", "?", "@")
        return tree.Parameter(name, self.flag(), self.field(""), subscript, operator, operands if operator else [])

    def redirect(self):
        document = tree.Word([*(part for part in self.word().parts if part.quoted), tree.Text("\n")])
        name = tree.Word([tree.Text("f" + self.hostile().replace("/", ""), self.flag())])
        operator, target = self.pick(("<<", document), ("<<<", self.word()), (self.field(">", ">&", "&>", "<&"), name))
        return tree.Redirect(operator, target, self.field("", "", "3"))

    def assignment(self):
        value = self.pick(self.word, lambda: self.several(self.word))
        return tree.Assignment(self.field("x"), value, self.pick(None, None, self.expression))

    def command(self):
        odd_name = tree.Word(
            [tree.Text(self.pick("a[", "a=", "!", "time", "{", "#", "", "x") + self.hostile().replace("/", ""), False)]
        )
        program = self.pick(tree.Word.of("say"), tree.Word.of("hear"), odd_name)
        words = [program, *self.several(self.word), tree.Word.of("canary")]
        if not odd_name.text or "{" in odd_name.text[1:] or "," in odd_name.text:
            words[0] = tree.Word.of("say")  # It could vanish, and leave `canary` first.
        return tree.Command(words, self.several(self.assignment, 0, 1), self.several(self.redirect, 0, 1))

    def statement(self):
        def operator(text):
            return tree.Word([tree.Text(text, False)])

        forms = [
            lambda: tree.Pipeline(self.several(self.statement, 1), self.flag(), self.field("", "time")),
            lambda: tree.Chain([self.statement(), self.statement()], self.field("&", "|")),
            lambda: tree.Background(self.statement()),
            lambda: tree.Group(self.script(), self.flag()),
            lambda: tree.Redirected(self.statement(), [self.redirect()]),
            lambda: tree.If(self.script(), self.script(), self.pick(None, self.script)),
            lambda: tree.For(self.field("x"), self.several(self.word), self.script()),
            lambda: tree.Case(self.word(), [tree.CaseItem([self.word()], self.script(), self.field(";;"))]),
            lambda: tree.Conditional([self.word(), operator(self.field("==", "=~", "<")), self.word()]),
            lambda: tree.ArithmeticCommand(self.expression()),
            lambda: tree.Command(
                [operator("declare"), tree.Word([tree.Text(self.field("x=")), tree.ArrayWord(self.several(self.word))])]
            ),
            lambda: tree.Function(self.field("g"), self.statement()),
        ]
        return self.pick(self.command, lambda: self.nested(lambda: self.pick(*forms), self.command()))

    def script(self):
        return tree.Script(self.several(self.statement, 1 - bool(self.depth), 2 - bool(self.depth)))
