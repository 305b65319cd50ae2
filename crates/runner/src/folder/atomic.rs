//! Files that appear whole or not at all.
//!
//! Each is written under a unique temporary name and renamed into place. That needs no lock, so it
//! holds on network file systems and between processes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::Error;

const PREFIX: &str = ".sharplaw-";

/// No live process leaves a temporary file untouched for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 3600);

/// Writes a file that is cheap to make again.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    rename(stage(path, |file| file.write_all(bytes))?, path)
}

/// Writes a file that must outlast a power cut. Syncing also brings out the errors that NFS
/// would otherwise report only on closing.
pub(super) fn write_durably(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), Error> {
    rename(
        stage(path, |file| fill(file).and_then(|()| sync(file)))?,
        path,
    )
}

/// Writes a file durably unless it exists, and says whether it did. Of two processes, one wins.
pub(super) fn create(path: &Path, bytes: &[u8]) -> Result<bool, Error> {
    let staged = stage(path, |file| file.write_all(bytes).and_then(|()| sync(file)))?;
    match staged.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        // Some file systems have neither exclusive renames nor hard links.
        Err(_) if path.exists() => Ok(false),
        Err(refusal) => rename(refusal.file, path).map(|()| true),
    }
}

/// Whether this is the name of a file being written, or left by a process that was killed.
pub(super) fn is_temporary(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// Clears away what killed processes left. Failing to costs only space.
pub(super) fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if is_temporary(&entry.file_name().to_string_lossy()) && age() > Some(ABANDONED_AFTER) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn stage(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<NamedTempFile, Error> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let staged = fs::create_dir_all(folder).and_then(|()| {
        // Opened by hand so that the umask decides who may read it, as for any other file.
        let open = |path: &Path| File::create_new(path);
        let mut builder = tempfile::Builder::new();
        let mut staged = builder
            .prefix(PREFIX)
            .rand_bytes(12)
            .make_in(folder, open)?;
        fill(staged.as_file_mut())?;
        Ok(staged)
    });
    staged.map_err(Error::writing(path))
}

fn sync(file: &File) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    match file.sync_data() {
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
        result => result,
    }
}

fn rename(staged: NamedTempFile, path: &Path) -> Result<(), Error> {
    let renamed = staged.persist(path).map(drop);
    renamed.map_err(|refusal| Error::writing(path)(refusal.error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        write(&path, b"old").unwrap();
        let failed = write_durably(&path, |file| {
            file.write_all(b"half")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(matches!(failed, Err(Error::Write { .. })));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn only_the_first_creator_wins() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        assert!(create(&path, b"first").unwrap());
        assert!(!create(&path, b"second").unwrap());
        assert_eq!(fs::read(&path).unwrap(), b"first");
    }

    #[test]
    fn only_old_temporary_files_are_cleared_away() {
        let folder = tempfile::tempdir().unwrap();
        let long_ago = std::time::SystemTime::now() - 2 * ABANDONED_AFTER;
        let path = |name: &str| folder.path().join(name);
        for name in [".sharplaw-old", "old"] {
            File::create(path(name))
                .unwrap()
                .set_modified(long_ago)
                .unwrap();
        }
        File::create(path(".sharplaw-new")).unwrap();
        remove_abandoned(folder.path());
        let left = [".sharplaw-old", "old", ".sharplaw-new"].map(|name| path(name).exists());
        assert_eq!(left, [false, true, true]);
    }
}
