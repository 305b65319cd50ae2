//! The figure of test images, clean and attacked.

use crate::draw::{FigureBytes, Illustration, Sheet, Tile};
use crate::grid::Grid;
use crate::{Error, Example, Gallery};

const NAME: &str = "attacked-examples";

/// A figure for each gallery that has a cell in the table.
pub(crate) fn illustrations(
    galleries: &[Gallery],
    grid: &Grid,
) -> Result<Vec<Illustration>, Error> {
    let mut drawn = Vec::new();
    for gallery in galleries {
        let name = match drawn.len() {
            0 => NAME.to_owned(),
            before => format!("{NAME}-{}", before + 1),
        };
        let Some(sheet) = sheet(name, gallery, grid) else {
            continue;
        };
        drawn.push(Illustration {
            svg: sheet.svg()?,
            caption: caption(sheet.rows.len() - 1, gallery.chosen_from),
            name: sheet.name,
            columns: 3,
            ..Illustration::default()
        });
    }
    Ok(drawn)
}

/// The most memory that one of them takes.
pub(crate) fn bytes() -> FigureBytes {
    Sheet::bytes(1 + Gallery::MOST_CELLS, Gallery::MOST_EXAMPLES)
}

fn sheet<'a>(name: String, gallery: &'a Gallery, grid: &Grid) -> Option<Sheet<'a>> {
    let swept = grid.swept();
    let mut rows = Vec::new();
    let mut longest: &[Example] = &[];
    for (key, examples) in gallery.cells.iter().take(Gallery::MOST_CELLS) {
        let Some(cell) = grid.cells.iter().position(|cell| cell.keys() == key) else {
            continue;
        };
        let examples = &examples[..examples.len().min(Gallery::MOST_EXAMPLES)];
        if examples.len() > longest.len() {
            longest = examples;
        }
        let title = match grid.describe(cell, &swept) {
            cell if cell.is_empty() => "Attacked".to_owned(),
            cell => format!("Attacked: {cell}"),
        };
        rows.push((title, examples.iter().map(attacked).collect()));
    }
    rows.insert(0, ("Clean".to_owned(), longest.iter().map(clean).collect()));
    (!longest.is_empty()).then_some(Sheet {
        name,
        heading: grid.describe_common(),
        details: grid.describe_details(),
        rows,
    })
}

fn clean(example: &Example) -> Tile<'_> {
    Tile {
        picture: &example.clean,
        label: example.class.clone(),
        is_wrong: false,
    }
}

fn attacked(example: &Example) -> Tile<'_> {
    let [before, after] = [&example.predicted, &example.predicted_attacked]
        .map(|class| class.as_deref().unwrap_or("tie"));
    Tile {
        picture: &example.attacked,
        label: format!("{before} → {after}"),
        is_wrong: example.predicted_attacked.as_ref() != Some(&example.class),
    }
}

fn caption(shown: usize, cells: usize) -> String {
    let chosen = match shown < cells {
        true => format!(", for {shown} of {cells} cells"),
        false => String::new(),
    };
    format!(
        "The first test images with their classes, and the worst that the attack made of them in \
         trial 0{chosen}. Under each is the predicted class before and after, in orange if it ends \
         wrong. Preprocessing is undone, and pixels outside [0, 1] are clipped."
    )
}
