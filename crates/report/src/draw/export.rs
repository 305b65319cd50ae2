//! PNG and PDF, both converted from the SVG so that all three agree.

use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, Tree, fontdb};

use super::text::FONT;
use crate::{Error, File};

/// An SVG's own units.
const SVG_DPI: f32 = 96.0;
const PNG_DPI: f32 = 300.0;

/// A sheet of many panels gets a lower resolution, rather than tens of megabytes of pixels.
const MOST_PIXELS: f32 = 8e6;

/// The bundled font alone, so that every machine draws the same.
static FONTS: LazyLock<Arc<fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = fontdb::Database::new();
    fonts.load_font_source(fontdb::Source::Binary(Arc::new(FONT)));
    Arc::new(fonts)
});

/// A figure's three files.
pub(crate) fn export(name: &str, svg: &str) -> Result<[File; 3], Error> {
    let options = usvg::Options {
        fontdb: FONTS.clone(),
        dpi: SVG_DPI,
        ..usvg::Options::default()
    };
    let tree = Tree::from_str(svg, &options).map_err(|error| Error::render(name, error))?;
    let (png, pdf) = rayon::join(|| png(name, &tree), || pdf(name, &tree));
    let file = |extension, bytes| File::new(format!("figures/{name}.{extension}"), bytes);
    Ok([
        file("svg", svg.into()),
        file("png", png?),
        file("pdf", pdf?),
    ])
}

fn png(name: &str, tree: &Tree) -> Result<Vec<u8>, Error> {
    let (width, height) = (tree.size().width(), tree.size().height());
    let zoom = (PNG_DPI / SVG_DPI).min((MOST_PIXELS / (width * height)).sqrt());
    let pixmap = Pixmap::new((width * zoom) as u32, (height * zoom) as u32);
    let mut pixmap = pixmap.ok_or_else(|| Error::render(name, "the figure has no area"))?;
    resvg::render(
        tree,
        Transform::from_scale(zoom, zoom),
        &mut pixmap.as_mut(),
    );
    pixmap
        .encode_png()
        .map_err(|error| Error::render(name, error))
}

fn pdf(name: &str, tree: &Tree) -> Result<Vec<u8>, Error> {
    let page = svg2pdf::PageOptions { dpi: SVG_DPI };
    svg2pdf::to_pdf(tree, svg2pdf::ConversionOptions::default(), page)
        .map_err(|error| Error::render(name, error))
}
