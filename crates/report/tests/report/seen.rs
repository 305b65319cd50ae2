//! Reads a figure back.

use resvg::usvg::{self, Node, Rect, Tree};

use crate::support::Output;

/// A figure as the renderer sees it, once no text in it is cut off or covers another.
pub struct Seen {
    pub texts: Vec<String>,
    pub svg: String,
    caption: String,
}

impl Seen {
    #[track_caller]
    pub fn of(case: &str, output: &Output, name: &str) -> Self {
        output.save(case);
        assert!(
            output
                .bytes(&format!("figures/{name}.png"))
                .starts_with(b"\x89PNG")
        );
        assert!(
            output
                .bytes(&format!("figures/{name}.pdf"))
                .starts_with(b"%PDF")
        );
        let svg = output.text(&format!("figures/{name}.svg")).to_owned();
        let mut options = usvg::Options::default();
        let font = include_bytes!("../../fonts/DejaVuSans.ttf");
        options.fontdb_mut().load_font_data(font.to_vec());
        let tree = Tree::from_str(&svg, &options).unwrap();
        let mut texts = Vec::new();
        collect_texts(tree.root(), &mut texts);
        let sheet = tree.size().to_non_zero_rect(0.0, 0.0);
        for (index, Piece { text, at, .. }) in texts.iter().enumerate() {
            let is_inside = at.left() >= 0.0 && at.right() <= sheet.right();
            let is_inside = is_inside && at.top() >= 0.0 && at.bottom() <= sheet.bottom();
            assert!(is_inside, "{case}: {text:?} is cut off");
            for Piece {
                text: other,
                at: there,
                ..
            } in &texts[..index]
            {
                assert!(
                    at.intersect(there).is_none(),
                    "{case}: {text:?} covers {other:?}"
                );
            }
        }
        let page = output.page();
        let (_, caption) = page.split_once("<figcaption>").unwrap();
        let labels = labels_with_scripts(&texts);
        Self {
            texts: texts
                .into_iter()
                .map(|piece| piece.text)
                .chain(labels)
                .collect(),
            svg,
            caption: caption.split_once("</figcaption>").unwrap().0.to_owned(),
        }
    }

    #[track_caller]
    pub fn says(self, expected: &[&str]) -> Self {
        for text in expected {
            assert!(self.count(text) > 0, "no {text:?} in {:?}", self.texts);
        }
        self
    }

    #[track_caller]
    pub fn explains(self, text: &str) -> Self {
        assert!(
            self.caption.contains(text),
            "no {text:?} in {}",
            self.caption
        );
        self
    }

    pub fn count(&self, text: &str) -> usize {
        self.texts.iter().filter(|other| *other == text).count()
    }

    /// The colour of each solid line, in the order drawn.
    pub fn curve_colours(&self) -> Vec<&str> {
        self.colours_of_width(11)
    }

    pub fn colours_of_width(&self, width: u32) -> Vec<&str> {
        let attribute = format!("\" stroke-width=\"{width}\"");
        let lines = self.svg.lines();
        let before = lines.filter_map(|line| Some(line.split_once(&attribute)?.0));
        before.map(|start| &start[start.len() - 7..]).collect()
    }

    /// The solid lines in the colour of the first, apart from the legend's, which comes last.
    pub fn first_curves(&self) -> Vec<Vec<(f64, f64)>> {
        let first = self.curve_colours().first().copied().unwrap_or("no colour");
        let is_curve =
            |line: &&str| line.contains(&format!("stroke=\"{first}\" stroke-width=\"11\""));
        let points = |line: &str| {
            let list = line
                .split_once("points=\"")
                .unwrap()
                .1
                .trim_end_matches("\"/>");
            let pairs = list
                .split_whitespace()
                .map(|pair| pair.split_once(',').unwrap());
            pairs
                .map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap()))
                .collect()
        };
        self.svg.lines().filter(is_curve).map(points).collect()
    }
}

/// A text of one size.
struct Piece {
    text: String,
    at: Rect,
    is_script: bool,
}

/// The labels that are set in several pieces, put together again as in "n^(1/6) (rate)".
fn labels_with_scripts(pieces: &[Piece]) -> Vec<String> {
    // An SVG has 96 pixels an inch, and a space is under 4 pixels wide.
    let gap = |a: Rect, b: Rect| {
        let across = (b.left() - a.right()).max(a.left() - b.right());
        across.max(b.top() - a.bottom()).max(a.top() - b.bottom())
    };
    let is_joined = |a: &Piece, b: &Piece| b.is_script || a.is_script && gap(a.at, b.at) < 4.0;
    let label = |pieces: &[Piece]| {
        let mut label = pieces[0].text.clone();
        for pair in pieces.windows(2) {
            label += &match &pair[1].text {
                text if pair[1].is_script && text.len() == 1 => format!("^{text}"),
                text if pair[1].is_script => format!("^({text})"),
                text if gap(pair[0].at, pair[1].at) > 2.0 => format!(" {text}"),
                text => text.clone(),
            };
        }
        label
    };
    let labels = pieces.chunk_by(is_joined).filter(|pieces| pieces.len() > 1);
    labels.map(label).collect()
}

fn collect_texts(group: &usvg::Group, texts: &mut Vec<Piece>) {
    for node in group.children() {
        match node {
            Node::Group(group) => collect_texts(group, texts),
            Node::Text(text) => {
                let mut spans = text.chunks().iter().flat_map(|chunk| chunk.spans());
                // The SVG's unit is a tenth of a point.
                assert!(spans.all(|span| span.font_size().get() >= 70.0));
                let chunks = text.chunks().iter().map(|chunk| chunk.text());
                texts.push(Piece {
                    text: chunks.collect(),
                    at: text.abs_bounding_box(),
                    is_script: text.chunks()[0].spans()[0].font_size().get() < 72.0,
                });
            }
            _ => {}
        }
    }
}
