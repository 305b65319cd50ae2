//! Data for sharplaw: seeded streams, samplers, labels and dataset readers.
//!
//! A plain [`Spec`] says where points come from, and [`Source::open`] turns it into something to
//! draw from. Points are columns: n points of dimension d form a d×n matrix.
//!
//! Every random quantity has a ChaCha8 stream of its own, found from a [`Key`], a [`Purpose`] and an
//! index. So a draw depends on neither the threads nor what else is drawn, any block can be drawn
//! again, and a smaller sample is the start of a larger one.
//!
//! ```
//! use sharplaw_data::{Key, Source};
//!
//! let source = Source::gaussian(100);
//! let key = Key { seed: 0, trial: 0, salt: 0 };
//! let (small, large) = (source.draw(key, 10, 1)?, source.draw(key, 20, 4)?);
//! assert_eq!(small.x.as_ref(), large.x.subcols(0, 10));
//! # Ok::<(), sharplaw_data::Error>(())
//! ```

mod arrays;
mod bounds;
pub mod check;
mod classes;
mod columns;
mod dataset;
mod description;
#[cfg(feature = "download")]
mod download;
mod error;
mod file_spec;
mod files;
mod fingerprint;
mod images;
mod labels;
mod moments;
mod preprocess;
mod progress;
mod read;
mod rows;
mod sample;
mod sampler;
mod source;
mod spec;
mod store;
mod stream;
mod supply;
mod teacher;

pub use arrays::{NpzContents, npz_contents, read_matrix, write_npy, write_npz};
pub use description::{Description, description_columns};
pub use error::Error;
pub use file_spec::{ArrayPair, ArrayPath, Column, DecimalMark, Files, MemoryPair, TableOptions};
pub use fingerprint::matrix_fingerprint;
pub use progress::Progress;
pub use sample::{Available, Drawn, Facts, Labels, Sample};
pub use source::Source;
pub use spec::{
    Class, Classes, Covariance, ImageSet, Labelling, Origin, Sampler, Spec, Step, Teacher,
    TeacherFunction,
};
pub use store::Store;
pub use stream::{Key, Purpose, draw_neuron, fill_normal};
