//! PNG and PDF, both converted from the SVG so that all three agree.

use std::io::Write;
use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::{self, Tree, fontdb};

use super::text::FONT;
use crate::{Error, File};

/// An SVG's own units.
const SVG_DPI: f32 = 96.0;
pub(super) const PNG_DPI: f32 = 300.0;
const METRES_AN_INCH: f32 = 0.0254;

/// A sheet of many panels gets a lower resolution, rather than tens of megabytes of pixels.
pub(super) const MOST_PIXELS: f32 = 8e6;

const NO_AREA: &str = "the figure has no area";

/// The bundled font alone, so that every machine draws the same.
static FONTS: LazyLock<Arc<fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = fontdb::Database::new();
    fonts.load_font_source(fontdb::Source::Binary(Arc::new(FONT)));
    Arc::new(fonts)
});

/// The pixels that [`export_in_turn`] holds at once.
pub(super) const STRIP_BYTES: u32 = 2 << 20;

/// A figure's three files.
pub(crate) fn export(name: &str, svg: &str) -> Result<[File; 3], Error> {
    let tree = parse(name, svg)?;
    let png = || png(&tree).map_err(|error| Error::render(name, error));
    let (png, pdf) = rayon::join(png, || pdf(name, &tree));
    Ok([
        file(name, "svg", svg.into()),
        file(name, "png", png?),
        file(name, "pdf", pdf?),
    ])
}

/// The same files one after another, and never all the pixels at once.
pub(crate) fn export_in_turn<E: From<Error>>(
    name: &str,
    svg: &str,
    mut sink: impl FnMut(File) -> Result<(), E>,
) -> Result<(), E> {
    sink(file(name, "svg", svg.into()))?;
    let tree = parse(name, svg)?;
    let png = png_by_strips(&tree).map_err(|error| Error::render(name, error))?;
    sink(file(name, "png", png))?;
    sink(file(name, "pdf", pdf(name, &tree)?))
}

pub(super) fn file(name: &str, extension: &str, bytes: Vec<u8>) -> File {
    File::new(format!("figures/{name}.{extension}"), bytes)
}

fn parse(name: &str, svg: &str) -> Result<Tree, Error> {
    let options = usvg::Options {
        fontdb: FONTS.clone(),
        dpi: SVG_DPI,
        ..usvg::Options::default()
    };
    Tree::from_str(svg, &options).map_err(|error| Error::render(name, error))
}

/// The PNG's width and height, and the transform onto its pixels.
fn raster(tree: &Tree) -> (u32, u32, Transform) {
    let (width, height) = (tree.size().width(), tree.size().height());
    let zoom = (PNG_DPI / SVG_DPI).min((MOST_PIXELS / (width * height)).sqrt());
    let transform = Transform::from_scale(zoom, zoom);
    ((width * zoom) as u32, (height * zoom) as u32, transform)
}

/// It states its resolution, so that a document shows the picture at the figure's size.
fn encoder<'a>(tree: &Tree, bytes: &'a mut Vec<u8>) -> png::Encoder<'a, &'a mut Vec<u8>> {
    let (width, height, transform) = raster(tree);
    let per_metre = (transform.sx * SVG_DPI / METRES_AN_INCH).round() as u32;
    let mut encoder = png::Encoder::new(bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: per_metre,
        yppu: per_metre,
        unit: png::Unit::Meter,
    }));
    encoder
}

/// Opaque pixels read the same whether or not they are premultiplied.
fn white(width: u32, height: u32) -> Result<Pixmap, &'static str> {
    let mut pixmap = Pixmap::new(width, height).ok_or(NO_AREA)?;
    pixmap.fill(Color::WHITE);
    Ok(pixmap)
}

fn png(tree: &Tree) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let (width, height, transform) = raster(tree);
    let mut pixmap = white(width, height)?;
    resvg::render(tree, transform, &mut pixmap.as_mut());
    let mut bytes = Vec::new();
    let mut writer = encoder(tree, &mut bytes).write_header()?;
    writer.write_image_data(pixmap.data())?;
    writer.finish()?;
    Ok(bytes)
}

fn png_by_strips(tree: &Tree) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let (width, height, transform) = raster(tree);
    let strip_height = (STRIP_BYTES / 4 / width.max(1)).max(1);
    let mut bytes = Vec::new();
    let mut writer = encoder(tree, &mut bytes).write_header()?;
    let mut stream = writer.stream_writer()?;
    for top in (0..height).step_by(strip_height as usize) {
        let mut strip = white(width, strip_height.min(height - top))?;
        let shifted = transform.post_translate(0.0, -(top as f32));
        resvg::render(tree, shifted, &mut strip.as_mut());
        stream.write_all(strip.data())?;
    }
    stream.finish()?;
    writer.finish()?;
    Ok(bytes)
}

fn pdf(name: &str, tree: &Tree) -> Result<Vec<u8>, Error> {
    let page = svg2pdf::PageOptions { dpi: SVG_DPI };
    svg2pdf::to_pdf(tree, svg2pdf::ConversionOptions::default(), page)
        .map_err(|error| Error::render(name, error))
}
