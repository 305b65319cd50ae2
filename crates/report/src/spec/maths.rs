//! The maths between `$` signs in a label: a small part of TeX, set as a line of characters.
//!
//! A lowered or raised character is moved into a private plane of Unicode. A label thus stays a
//! string, which can be measured, wrapped and cut like any other, until [`runs`] reads it back.

use std::iter::Peekable;
use std::ops::Range;
use std::str::CharIndices;

use super::error::{Located, invalid};

const SUBSCRIPT_PLANE: u32 = 0xF_0000;
const SUPERSCRIPT_PLANE: u32 = 0x10_0000;
const MOST_DEPTH: usize = 20;

const SYMBOLS: &str = "alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ \
    vartheta ϑ iota ι kappa κ lambda λ mu μ nu ν xi ξ pi π rho ρ sigma σ tau τ upsilon υ phi ϕ \
    varphi φ chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ \
    Psi Ψ Omega Ω ell ℓ infty ∞ nabla ∇ partial ∂ sum ∑ prod ∏ int ∫ top ⊤ perp ⊥ prime ′ star ⋆ \
    ast ∗ circ ∘ cdot · times × pm ± dots … ldots … cdots ⋯ langle ⟨ rangle ⟩ vert | lvert | \
    rvert | Vert ‖ lVert ‖ rVert ‖ | ‖ { { } } % % # # & & _ _ $ $ to → rightarrow → leftarrow ← \
    le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ ll ≪ gg ≫ approx ≈ sim ∼ simeq ≃ propto ∝ in ∈ \
    lesssim ≲ gtrsim ≳ equiv ≡ mid ∣ uparrow ↑ downarrow ↓ dagger † otimes ⊗";

/// These stand between spaces.
const RELATIONS: &str = "=<>→←≤≥≠≪≫≈∼≃∝∈×≲≳≡∣⊗";

/// `\mathbb` of A to Z.
const BLACKBOARD: &str = "𝔸𝔹ℂ𝔻𝔼𝔽𝔾ℍ𝕀𝕁𝕂𝕃𝕄ℕ𝕆ℙℚℝ𝕊𝕋𝕌𝕍𝕎𝕏𝕐ℤ";

const OPERATORS: [&str; 14] = [
    "log", "ln", "exp", "min", "max", "sup", "inf", "lim", "sin", "cos", "tan", "tanh", "det",
    "dim",
];

/// Where a character stands on the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Base,
    Sub,
    Super,
}

/// A character of a typeset label, and its level.
pub(crate) fn decode(c: char) -> (Level, char) {
    let (level, plane) = match u32::from(c) {
        SUPERSCRIPT_PLANE.. => (Level::Super, SUPERSCRIPT_PLANE),
        SUBSCRIPT_PLANE.. => (Level::Sub, SUBSCRIPT_PLANE),
        _ => return (Level::Base, c),
    };
    // A user's own text can hold any character of these planes.
    let plain = char::from_u32(u32::from(c) - plane).filter(|c| !c.is_control() && *c < '\u{fffe}');
    (level, plain.unwrap_or(char::REPLACEMENT_CHARACTER))
}

/// A typeset label as stretches of one level.
pub(crate) fn runs(label: &str) -> Vec<(Level, String)> {
    let mut runs: Vec<(Level, String)> = Vec::new();
    for (level, c) in label.chars().map(decode) {
        match runs.last_mut() {
            Some((last, run)) if *last == level => run.push(c),
            _ => runs.push((level, c.into())),
        }
    }
    runs
}

/// Sets what stands between `$` signs. `\$`, and a `$` without a partner, are dollar signs.
pub(crate) fn typeset(label: &str) -> Result<String, Located> {
    let dollars = label.match_indices('$').map(|(at, _)| at);
    let dollars: Vec<usize> = dollars.filter(|&at| !label[..at].ends_with('\\')).collect();
    let plain = |text: &str| text.replace("\\$", "$");
    let mut set = String::new();
    let mut start = 0;
    for pair in dollars.chunks_exact(2) {
        set += &plain(&label[start..pair[0]]);
        let mut parser = Parser {
            label,
            rest: label[..pair[1]].char_indices().peekable(),
            level: Level::Base,
            depth: 0,
        };
        while parser.rest.next_if(|&(at, _)| at <= pair[0]).is_some() {}
        set += parser.sequence(None)?.trim();
        start = pair[1] + 1;
    }
    if let [.., last] = dollars[..]
        && dollars.len() % 2 == 1
        && plain(&label[last..]).contains('\\')
    {
        return Err(invalid(last..last + 1, "this `$` is never closed"));
    }
    Ok(set + &plain(&label[start..]))
}

/// Sets the formulas in a name: `0.5 * x^2` and `n^(1/6)` get a dot and raised exponents.
pub(crate) fn with_powers(name: &str) -> String {
    let name = name
        .replace("**", "^")
        .replace(" - ", " − ")
        .replace('*', "·");
    let mut set = String::new();
    let mut rest = name.as_str();
    while let Some((base, after)) = rest.split_once('^') {
        let Some((power, tail)) = exponent(after) else {
            break;
        };
        set += base;
        set += &shifted(&power.replace('-', "−"), SUPERSCRIPT_PLANE);
        rest = tail;
    }
    set + rest
}

/// The exponent that a text starts with, and what follows. None for one that one level cannot hold.
fn exponent(text: &str) -> Option<(&str, &str)> {
    let (power, tail) = match text.strip_prefix('(') {
        Some(inner) => inner.split_once(')')?,
        None => {
            let unsigned = text.trim_start_matches(['-', '−']);
            let tail =
                unsigned.trim_start_matches(|c: char| c.is_alphanumeric() || "._".contains(c));
            (&text[..text.len() - tail.len()], tail)
        }
    };
    // In x^1e-3, the exponent goes on.
    let is_cut = power.ends_with(['e', 'E']) && tail.starts_with(['-', '−', '+']);
    let is_nested = power.contains(['(', '^']) || tail.starts_with(['(', '^']);
    (!power.is_empty() && !is_cut && !is_nested).then_some((power, tail))
}

struct Parser<'a> {
    label: &'a str,
    rest: Peekable<CharIndices<'a>>,
    level: Level,
    depth: usize,
}

impl Parser<'_> {
    /// Everything up to the `}` of the `{` at `opening`, or up to the end.
    fn sequence(&mut self, opening: Option<usize>) -> Result<String, Located> {
        let mut set = String::new();
        loop {
            match (self.next(), opening) {
                (None, None) | (Some((_, '}')), Some(_)) => return Ok(set),
                (None, Some(at)) => return Err(invalid(at..at + 1, "this `{` is never closed")),
                (Some((at, c)), _) => {
                    let atom = self.atom(at, c)?;
                    self.append(&mut set, &atom);
                }
            }
        }
    }

    /// TeX ignores the spaces that are typed, and adds its own.
    fn append(&self, set: &mut String, atom: &str) {
        let follows_operand = !set.is_empty() && !set.ends_with([' ', '(', '[']);
        let is_relation = atom.chars().count() == 1 && RELATIONS.contains(atom);
        let is_binary = matches!(atom, "+" | "−" | "±") && follows_operand;
        let ends_in_operator = OPERATORS.iter().any(|name| set.ends_with(name));
        let starts_operator = OPERATORS.contains(&atom) && set.ends_with(char::is_alphanumeric);
        match self.level {
            Level::Base if is_relation || is_binary => *set = format!("{} {atom} ", set.trim_end()),
            Level::Base if atom == "," => *set += ", ",
            _ if starts_operator || ends_in_operator && atom.starts_with(char::is_alphanumeric) => {
                *set += &format!(" {atom}");
            }
            _ => *set += atom,
        }
    }

    fn next(&mut self) -> Option<(usize, char)> {
        self.rest.find(|&(_, c)| c != ' ')
    }

    fn atom(&mut self, at: usize, c: char) -> Result<String, Located> {
        let here = at..at + c.len_utf8();
        if self.depth == MOST_DEPTH {
            return Err(invalid(here, "this maths nests too deeply"));
        }
        self.depth += 1;
        let atom = match c {
            '{' => self.sequence(Some(at)),
            '}' => Err(invalid(here, "this `}` closes nothing")),
            '_' => self.script(here, Level::Sub, SUBSCRIPT_PLANE),
            '^' => self.script(here, Level::Super, SUPERSCRIPT_PLANE),
            '\\' => self.command(at),
            '-' => Ok("−".into()),
            '\'' => Ok("′".into()),
            '~' => Ok(" ".into()),
            // What a TOML string in double quotes makes of \beta, \theta or \nabla.
            _ if c.is_control() => Err(lost_backslash(here)),
            _ => Ok(c.into()),
        };
        self.depth -= 1;
        atom
    }

    fn argument(&mut self, of: &Range<usize>) -> Result<String, Located> {
        let Some((at, c)) = self.next() else {
            let message = format!("`{}` needs something after it", &self.label[of.clone()]);
            return Err(invalid(of.clone(), message));
        };
        self.atom(at, c)
    }

    fn script(&mut self, sign: Range<usize>, level: Level, plane: u32) -> Result<String, Located> {
        if self.level != Level::Base {
            let message = "a subscript or a superscript cannot have one of its own";
            return Err(invalid(sign, message));
        }
        self.level = level;
        let script = self.argument(&sign)?;
        self.level = Level::Base;
        Ok(shifted(&script, plane))
    }

    fn command(&mut self, start: usize) -> Result<String, Located> {
        let mut end = start + 1;
        while let Some((at, _)) = self.rest.next_if(|(_, c)| c.is_ascii_alphabetic()) {
            end = at + 1;
        }
        if end == start + 1 {
            end += self.rest.next().map_or(0, |(_, c)| c.len_utf8());
        }
        let (span, label) = (start..end, self.label);
        let name = &label[start + 1..end];
        let symbols: Vec<&str> = SYMBOLS.split(' ').collect();
        if let Some(pair) = symbols.chunks(2).find(|pair| pair[0] == name) {
            return Ok(pair[1].to_owned());
        }
        Ok(match name {
            _ if OPERATORS.contains(&name) => name.to_owned(),
            "," | ";" | ":" | " " | "quad" => " ".to_owned(),
            "!" | "left" | "right" => String::new(),
            "mathrm" | "mathit" | "operatorname" => self.argument(&span)?,
            "mathbb" => self.blackboard(span)?,
            "text" => self.text(span)?,
            "hat" => self.argument(&span)? + "\u{302}",
            "tilde" => self.argument(&span)? + "\u{303}",
            "bar" => self.argument(&span)? + "\u{304}",
            "sqrt" => format!("√{}", bracketed(self.argument(&span)?)),
            "frac" => {
                let numerator = bracketed(self.argument(&span)?);
                format!("{numerator}/{}", bracketed(self.argument(&span)?))
            }
            _ => {
                let known = symbols.iter().step_by(2).chain(&OPERATORS).copied();
                let advice = match sharplaw_formula::nearest(name, known) {
                    Some(nearest) => format!("did you mean `\\{nearest}`?"),
                    None => "a label can have Greek letters, common signs, `_`, `^`, `\\sqrt`, \
                             `\\frac`, `\\hat`, `\\tilde`, `\\bar`, `\\mathbb`, `\\mathrm` and `\\text`"
                        .to_owned(),
                };
                return Err(invalid(span, format!("unknown maths `\\{name}`; {advice}")));
            }
        })
    }

    fn blackboard(&mut self, command: Range<usize>) -> Result<String, Located> {
        let argument = self.argument(&command)?;
        let mut letters = ('A'..='Z').zip(BLACKBOARD.chars());
        match letters.find(|(plain, _)| argument == plain.to_string()) {
            Some((_, letter)) => Ok(letter.into()),
            None => Err(invalid(command, "`\\mathbb` takes one capital letter")),
        }
    }

    /// The braced text after a command, as it stands.
    fn text(&mut self, command: Range<usize>) -> Result<String, Located> {
        let opening = self.next().filter(|&(_, c)| c == '{');
        let closing = opening.and_then(|_| self.rest.find(|&(_, c)| c == '}'));
        match opening.zip(closing) {
            Some(((start, _), (end, _))) => Ok(self.label[start + 1..end].to_owned()),
            None => Err(invalid(command, "write `\\text{…}`")),
        }
    }
}

/// Text in the plane of a level. A character that has no place there stays on the line.
fn shifted(text: &str, plane: u32) -> String {
    let shift = |c: char| char::from_u32(plane + u32::from(c)).filter(|_| c < '\u{fffe}');
    text.chars().map(|c| shift(c).unwrap_or(c)).collect()
}

fn lost_backslash(span: Range<usize>) -> Located {
    let message = "TOML has read a backslash here as an escape: write maths in single quotes";
    invalid(span, message)
}

/// What a root or a fraction's bar would cover needs brackets on one line.
fn bracketed(set: String) -> String {
    let base = set.chars().filter(|&c| decode(c).0 == Level::Base);
    match base.count() == 1 || set.parse::<f64>().is_ok() {
        true => set,
        false => format!("({set})"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(label: &str) -> String {
        levels(&typeset(label).unwrap())
    }

    fn levels(set: &str) -> String {
        let run = |(level, run): (Level, String)| match level {
            Level::Base => run,
            Level::Sub => format!("_[{run}]"),
            Level::Super => format!("^[{run}]"),
        };
        runs(set).into_iter().map(run).collect()
    }

    #[test]
    fn maths_is_set_and_the_rest_left_alone() {
        for (label, expected) in [
            (r"$\lambda \to 0$, $\|z\|\,\|\nabla f\|$", "λ → 0, ‖z‖ ‖∇f‖"),
            (r"$\lambda_{\min}(K)/n^{-1/2}$", "λ_[min](K)/n^[−1/2]"),
            (r"$\sqrt{nd/p}+\frac{k}{n-1}$", "√(nd/p) + k/(n − 1)"),
            (r"$-2\log n=\text{a b}$", "−2 log n = a b"),
            (r"a_b^c \alpha costs $5", r"a_b^c \alpha costs $5"),
            (r"\$1 to \$2", "$1 to $2"),
            (r"$\mathbb{E}_z S \lesssim \mathbb P$", "𝔼_[z]S ≲ ℙ"),
        ] {
            assert_eq!(shown(label), expected);
        }
    }

    #[test]
    fn an_exponent_is_raised_whole_or_not_at_all() {
        for (name, expected) in [
            ("n ≈ d^1.5/2, k = 4n", "n ≈ d^[1.5]/2, k = 4n"),
            ("0.5 * x**2 + n^(-1/6)", "0.5 · x^[2] + n^[−1/6]"),
            ("x^-a*b", "x^[−a]·b"),
            ("x^2^3", "x^2^3"),
            ("2^tanh(x)", "2^tanh(x)"),
            ("2^(a*(b+1))", "2^(a·(b+1))"),
            ("x^1e-3", "x^1e-3"),
            ("x^", "x^"),
        ] {
            assert_eq!(levels(&with_powers(name)), expected);
        }
    }

    #[test]
    fn a_mistake_is_found_at_its_place() {
        for (label, culprit) in [
            (r"é $\lamda$", r"\lamda"),
            ("$x^{a_b}$", "_"),
            ("${x$", "{"),
            (r"$x$ as $\lambda", "$"),
            (r"$\mathbb{1}$", r"\mathbb"),
            ("$x}$", "}"),
            ("$x^$", "^"),
            ("$\u{8}eta$", "\u{8}"),
            ("$\theta$", "\t"),
            ("$\nabla$", "\n"),
        ] {
            assert_eq!(&label[typeset(label).unwrap_err().0], culprit);
        }
        assert!(typeset(&format!("${}$", "{".repeat(100_000))).is_err());
    }
}
