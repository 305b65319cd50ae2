//! Finding a set's files under the names and in the folders that other tools leave them.

use std::path::{Path, PathBuf};

use super::catalogue::{self, CIFAR_ARCHIVE, IDX_FILES};
use crate::read::cifar::{BATCHES, PICKLED};
use crate::spec::ImageSet;

pub(crate) enum Found {
    /// In the order of [`IDX_FILES`].
    Idx(ImageSet, Vec<PathBuf>),
    /// The same four arrays, as Keras keeps them.
    Npz(ImageSet, PathBuf),
    /// In the order of [`BATCHES`].
    Batches(Vec<PathBuf>),
    Archive(PathBuf),
}

impl Found {
    pub fn folder(&self) -> &Path {
        let file = match self {
            Self::Idx(_, files) | Self::Batches(files) => &files[0],
            Self::Npz(_, file) | Self::Archive(file) => file,
        };
        file.parent().unwrap_or(file)
    }
}

pub(crate) struct Absent {
    /// The published files that would complete the set.
    pub files: Vec<&'static str>,
    /// What was found instead.
    remark: Option<String>,
}

impl Absent {
    pub fn advice(&self, set: ImageSet, folder: &Path) -> String {
        let remark = self
            .remark
            .as_ref()
            .map_or(String::new(), |remark| format!("{remark}.\n"));
        let (put, address) = (
            if remark.is_empty() { "put" } else { "Put" },
            catalogue::address(set),
        );
        let files: String = self
            .files
            .iter()
            .map(|name| format!("\n  {name}"))
            .collect();
        format!(
            "{remark}{put} these from {address} into the folder {}:{files}",
            folder.display()
        )
    }
}

/// Looks in and under `folder`. The store's `root` may also be one that torchvision filled.
pub(crate) fn search(set: ImageSet, folder: &Path, root: Option<&Path>) -> Result<Found, Absent> {
    // MNIST and Fashion-MNIST have the same file names, so neither looks in the other's folders.
    let nested = match set {
        ImageSet::Mnist => "MNIST/raw",
        ImageSet::FashionMnist => "FashionMNIST/raw",
        ImageSet::Cifar10 => "cifar-10-batches-bin",
    };
    let mut folders = vec![
        folder.to_owned(),
        folder.join(set.name()),
        folder.join("raw"),
        folder.join(nested),
    ];
    folders.extend(root.map(|root| root.join(nested)));
    if set != ImageSet::Cifar10 {
        let archives = [
            folder.to_owned(),
            folder.join(format!("{}.npz", set.name())),
        ];
        return match (
            all(&IDX_FILES, &folders),
            archives.into_iter().find(|path| path.is_file()),
        ) {
            (Ok(files), _) => Ok(Found::Idx(set, files)),
            (Err(_), Some(archive)) => Ok(Found::Npz(set, archive)),
            (Err(files), None) => Err(Absent {
                files,
                remark: None,
            }),
        };
    }
    if folder.is_file() {
        return Ok(Found::Archive(folder.to_owned()));
    }
    folders.extend(root.map(Path::to_owned));
    let lacking = match all(&BATCHES, &folders) {
        Ok(batches) => return Ok(Found::Batches(batches)),
        Err(lacking) => lacking,
    };
    if let Some(archive) = find(CIFAR_ARCHIVE, &folders) {
        return Ok(Found::Archive(archive));
    }
    let python = [
        "data_batch_1",
        "cifar-10-batches-py/data_batch_1",
        "cifar-10-python.tar.gz",
    ];
    let remark = match python.iter().find_map(|name| find(name, &folders)) {
        Some(pickle) => Some(format!("{} {PICKLED}", pickle.display())),
        None => (lacking.len() < BATCHES.len())
            .then(|| format!("the batches lack {}", lacking.join(", "))),
    };
    Err(Absent {
        files: vec![CIFAR_ARCHIVE],
        remark,
    })
}

/// The path of every name, or the names that have none.
fn all(names: &[&'static str], folders: &[PathBuf]) -> Result<Vec<PathBuf>, Vec<&'static str>> {
    let paths = names
        .iter()
        .map(|name| find(name, folders))
        .collect::<Option<_>>();
    paths.ok_or_else(|| {
        names
            .iter()
            .copied()
            .filter(|name| find(name, folders).is_none())
            .collect()
    })
}

fn find(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    // Unpacked files come first, since they load faster.
    let plain = name.trim_end_matches(".gz");
    let dotted = plain.replace("-idx", ".idx");
    let spellings = [
        plain.to_owned(),
        dotted.clone(),
        format!("{plain}.gz"),
        format!("{dotted}.gz"),
    ];
    let within = |folder: &Path| {
        spellings
            .iter()
            .map(|name| folder.join(name))
            .collect::<Vec<_>>()
    };
    let direct = folders.iter().flat_map(|folder| within(folder));
    // Some unpackers put each file inside a folder of its own name.
    let mut candidates = direct.flat_map(|path| {
        if path.is_dir() {
            within(&path)
        } else {
            vec![path]
        }
    });
    candidates.find(|path| path.is_file())
}
