//! Files that appear whole or not at all.
//!
//! Each is written under a unique temporary name and renamed into place. That needs no lock, so it
//! holds on network file systems and between processes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::error::Error;

const PREFIX: &str = ".sharplaw-";

/// No live process leaves a temporary file untouched for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 3600);

/// Writes a file that is cheap to make again.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    rename(stage(path, |file| file.write_all(bytes))?, path)
}

/// Writes a file that must outlast a power cut. Syncing also brings out the errors that NFS
/// would otherwise report only on closing.
pub fn write_durably(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), Error> {
    let changed = changed_folders(path);
    let staged = stage(path, |file| fill(file).and_then(|()| sync(file)))?;
    rename(staged, path)?;
    changed.into_iter().try_for_each(sync_folder)
}

/// Writes a file durably unless it exists, and says whether it did. Of two processes, one wins.
pub fn create(path: &Path, bytes: &[u8]) -> Result<bool, Error> {
    let changed = changed_folders(path);
    let staged = stage(path, |file| file.write_all(bytes).and_then(|()| sync(file)))?;
    match staged.persist_noclobber(path) {
        Ok(_) => {}
        Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => return Ok(false),
        // Some file systems have neither exclusive renames nor hard links.
        Err(_) if path.exists() => return Ok(false),
        Err(refusal) => rename(refusal.file, path)?,
    }
    changed.into_iter().try_for_each(sync_folder)?;
    Ok(true)
}

/// One error that names every file of a batch that could not be written, if there are any.
pub(super) fn all_written(failures: Vec<Error>) -> Result<(), Error> {
    let mut failures = failures.into_iter();
    let (path, cause) = match failures.next() {
        None => return Ok(()),
        Some(Error::Write { path, cause }) => (path, cause),
        Some(other) => return Err(other),
    };
    let mut text = cause.to_string();
    for failure in failures {
        if let Error::Write { path, cause } = failure {
            text += &format!("\nnor {}: {cause}", path.display());
        }
    }
    text += "\nAny output not named here was written. Close a file that another program has open.";
    let cause = io::Error::new(cause.kind(), text);
    Err(Error::Write { path, cause })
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

/// The folders that gain an entry when `path` is written: its own, and the parent of each one that
/// has yet to be made.
fn changed_folders(path: &Path) -> Vec<&Path> {
    let mut changed = Vec::new();
    for folder in path.ancestors().skip(1) {
        let is_current = folder.as_os_str().is_empty();
        let folder = if is_current { Path::new(".") } else { folder };
        changed.push(folder);
        if folder.exists() {
            break;
        }
    }
    changed
}

/// A name is part of its folder, so a rename outlasts a power cut only once that is synced.
fn sync_folder(path: &Path) -> Result<(), Error> {
    // Windows opens no folder as a file, and elsewhere one may be writable and not readable.
    let Ok(folder) = File::open(path) else {
        return Ok(());
    };
    sync_with(&folder, File::sync_all).map_err(Error::writing(path))
}

fn sync(file: &File) -> io::Result<()> {
    sync_with(file, File::sync_data)
}

/// Syncs as far as the file system can.
fn sync_with(file: &File, full_sync: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let mut result = full_sync(file);
    // On macOS std asks for F_FULLFSYNC, which an SMB share refuses though it honours fsync.
    #[cfg(unix)]
    if result.as_ref().is_err_and(is_unsupported) {
        result = rustix::fs::fsync(file).map_err(io::Error::from);
    }
    if result.as_ref().is_err_and(is_unsupported) {
        result = Ok(());
    }
    result
}

/// Whether the file system has no such sync, as opposed to having lost data.
fn is_unsupported(error: &io::Error) -> bool {
    // On macOS ENOTSUP is not EOPNOTSUPP, and std gives it no kind. Some systems answer EBADF for
    // a folder, which cannot be opened for writing.
    #[cfg(unix)]
    {
        use rustix::io::Errno;
        if let Some(Errno::NOTSUP | Errno::NOTTY | Errno::BADF) = Errno::from_io_error(error) {
            return true;
        }
    }
    matches!(
        error.kind(),
        io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported
    )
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

    #[cfg(unix)]
    #[test]
    fn a_sync_may_be_unsupported_but_may_not_fail() {
        use rustix::io::Errno;
        let file = tempfile::tempfile().unwrap();
        let answered = |errno: Errno| sync_with(&file, |_| Err(errno.into()));
        for errno in [
            Errno::NOTSUP,
            Errno::OPNOTSUPP,
            Errno::INVAL,
            Errno::NOTTY,
            Errno::NOSYS,
        ] {
            assert!(answered(errno).is_ok(), "{errno}");
        }
        for errno in [Errno::IO, Errno::NOSPC, Errno::DQUOT] {
            assert!(answered(errno).is_err(), "{errno}");
        }
        // This device refuses the plain fsync too.
        sync(&File::open("/dev/null").unwrap()).unwrap();
    }

    #[test]
    fn a_new_folder_is_synced_in_its_parent() {
        let root = tempfile::tempdir().unwrap();
        let run = root.path().join("run");
        let parts = run.join("parts");
        let path = parts.join("file");
        assert_eq!(changed_folders(&path), [&parts, &run, root.path()]);
        write_durably(&path, |file| file.write_all(b"rows")).unwrap();
        assert_eq!(changed_folders(&path), [&parts]);
        assert_eq!(changed_folders(Path::new("file")), [Path::new(".")]);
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
