//! The figure of attacked images.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use resvg::tiny_skia::Pixmap;
use sharplaw_core::Table;
use sharplaw_report::{Example, Gallery, Picture, Report};

use crate::support::{Output, Sweep};

/// A report with the same examples for each of so many widths.
fn with_examples(widths: u32, examples: &[Example]) -> (Report, Table) {
    let widths: Vec<f64> = (1..=widths).map(|k| f64::from(100 * k)).collect();
    let table = Sweep::new().k(&widths).sensitivities(1, |cell, _| cell.k);
    let cells = table.rows().iter();
    let gallery = Gallery {
        cells: Vec::from_iter(cells.map(|row| (row.key.clone(), examples.to_vec()))),
        chosen_from: 20,
    };
    let report = Report {
        galleries: vec![Gallery::default(), gallery],
        ..Report::default()
    };
    (report, table)
}

fn example(clean: Picture, attacked: Picture, class: &str) -> Example {
    Example {
        clean,
        attacked,
        class: class.into(),
        predicted: Some(class.into()),
        predicted_attacked: None,
    }
}

/// The largest figure, of images that do not compress.
pub fn noisy_gallery() -> (Report, Table) {
    let mut stream = ChaCha8Rng::seed_from_u64(0);
    let mut noise = || Picture::new(32, (0..3072).map(|_| stream.random()).collect()).unwrap();
    let examples = [(); 10].map(|()| example(noise(), noise(), "pullover"));
    with_examples(10, &examples)
}

#[test]
fn the_images_reach_the_png_the_pdf_and_the_page() {
    let grey = Picture::new(2, vec![77; 4]).unwrap();
    let green = Picture::new(2, [0, 200, 0].repeat(4)).unwrap();
    let (report, table) = with_examples(2, &[example(grey, green, "<b>cat")]);
    let output = Output::with(&report, &table);

    let png = Pixmap::decode_png(output.bytes("figures/attacked-examples.png")).unwrap();
    let tiles_of = |colour: [u8; 3]| {
        let pixels = png.data().chunks(4).filter(|pixel| pixel[..3] == colour);
        (pixels.count() as f64 / 200.0 / 200.0).round()
    };
    assert_eq!([tiles_of([77; 3]), tiles_of([0, 200, 0])], [1.0, 2.0]);
    let pdf = String::from_utf8_lossy(output.bytes("figures/attacked-examples.pdf"));
    assert_eq!(pdf.matches("/Subtype /Image").count(), 3);

    let page = output.text("report.html");
    assert_eq!(page.matches("data:image/png;base64,").count(), 3);
    for text in ["Attacked: k = 200", "&lt;b&gt;cat → tie", "2 of 20 cells"] {
        assert!(page.contains(text), "{text}");
    }
    assert!(!page.contains("<b>cat") && !page.contains("attacked-examples-2"));
}

#[test]
fn bytes_that_are_no_image_are_refused() {
    for (side, bytes) in [(0, 0), (2, 8), (usize::MAX, 1)] {
        assert_eq!(Picture::new(side, vec![0; bytes]), None);
    }
}
