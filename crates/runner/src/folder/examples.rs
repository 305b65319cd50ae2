//! The folder `examples/`: for each cell on images, a few test images of trial 0, clean and attacked.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use sharplaw_report::{Example, Gallery, Picture};

use super::atomic;
use super::names::Names;
use crate::error::Error;
use crate::outline::{NamedCell, Outline};

pub(super) const EXAMPLES: &str = "examples";

/// More figures of examples than these go unseen.
pub(crate) const MOST_GALLERIES: usize = 6;

/// One folder's examples.
pub(crate) struct Examples {
    pub(super) path: PathBuf,
    pub(super) names: Names,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    side: usize,
    clean: String,
    attacked: String,
    class: String,
    predicted: Option<String>,
    predicted_attacked: Option<String>,
}

impl Stored {
    fn of(example: Example) -> Self {
        Self {
            side: example.clean.side(),
            clean: STANDARD.encode(example.clean.pixels()),
            attacked: STANDARD.encode(example.attacked.pixels()),
            class: example.class,
            predicted: example.predicted,
            predicted_attacked: example.predicted_attacked,
        }
    }

    fn decode(self) -> Option<Example> {
        let picture = |text: &str| Picture::new(self.side, STANDARD.decode(text).ok()?);
        Some(Example {
            clean: picture(&self.clean)?,
            attacked: picture(&self.attacked)?,
            class: self.class,
            predicted: self.predicted,
            predicted_attacked: self.predicted_attacked,
        })
    }
}

impl Examples {
    fn file_name(&self, cell: &str) -> String {
        self.names.file(cell, ".json")
    }

    pub fn write(&self, cell: &str, examples: Vec<Example>) -> Result<(), Error> {
        let stored: Vec<Stored> = examples.into_iter().map(Stored::of).collect();
        let bytes = serde_json::to_vec(&stored).expect("plain data always serialises");
        let path = self.path.join(self.file_name(cell));
        atomic::write_durably(&path, |file| file.write_all(&bytes))
    }

    /// A gallery for each set of images, of cells spread evenly over those that have examples.
    pub fn galleries(&self, outline: &Outline, warnings: &mut Vec<String>) -> Vec<Gallery> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let files: HashSet<String> = names.collect();
        let mut gallery = |mut cells: Vec<&NamedCell>| {
            cells.retain(|cell| files.contains(&self.file_name(&cell.name)));
            let total = cells.len();
            let count = total.min(Gallery::MOST_CELLS);
            let chosen = (0..count).map(|i| cells[i * (total - 1) / (count - 1).max(1)]);
            let mut gallery = Gallery {
                cells: Vec::new(),
                chosen_from: total,
            };
            for cell in chosen {
                match self.read(&cell.name) {
                    Ok(examples) => gallery.cells.push((cell.key.clone(), examples)),
                    Err(warning) => warnings.push(warning),
                }
            }
            gallery
        };
        let has_examples = |gallery: &Gallery| !gallery.cells.is_empty();
        let galleries = outline.cells_by_points().into_iter().map(&mut gallery);
        galleries
            .filter(has_examples)
            .take(MOST_GALLERIES)
            .collect()
    }

    fn read(&self, cell: &str) -> Result<Vec<Example>, String> {
        let path = self.path.join(self.file_name(cell));
        let decode = |bytes: Vec<u8>| {
            let stored: Vec<Stored> = serde_json::from_slice(&bytes).ok()?;
            stored.into_iter().map(Stored::decode).collect()
        };
        fs::read(&path).ok().and_then(decode).ok_or_else(|| {
            let path = path.display();
            format!("{path} cannot be read, so the figure of attacked examples leaves it out")
        })
    }
}
