//! The job that sbatch says it has queued.

use std::fmt;

/// A queued job. Each cluster numbers its own.
#[derive(Debug, PartialEq)]
pub struct Job {
    pub id: u64,
    /// Given where the job may have gone to another cluster than this one.
    pub cluster: Option<String>,
}

impl Job {
    /// Reads what sbatch printed. A site's wrapper may drop `--parsable`, and may print other lines,
    /// bare numbers among them, so sbatch's sentence counts before a number does.
    pub fn announced(stdout: &str, stderr: &str) -> Option<Self> {
        let mut lines = stdout.lines().chain(stderr.lines());
        let in_words = lines.find_map(Self::from_sentence);
        in_words.or_else(|| stdout.lines().rev().find_map(Self::from_parsable))
    }

    /// `Submitted batch job 123`, which may go on with `on cluster name`.
    fn from_sentence(line: &str) -> Option<Self> {
        let (_, rest) = line.split_once("Submitted batch job ")?;
        match rest.split_whitespace().collect::<Vec<_>>()[..] {
            [id, "on", "cluster", cluster, ..] => Self::new(id, Some(cluster)),
            [id, ..] => Self::from_parsable(id),
            [] => None,
        }
    }

    /// `123` or `123;name`.
    fn from_parsable(line: &str) -> Option<Self> {
        let mut fields = line.trim().split(';');
        Self::new(fields.next()?, fields.next())
    }

    fn new(id: &str, cluster: Option<&str>) -> Option<Self> {
        Some(Self {
            id: id.parse().ok()?,
            cluster: cluster.filter(|name| !name.is_empty()).map(str::to_owned),
        })
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.cluster {
            Some(cluster) => write!(f, "{} on cluster {cluster}", self.id),
            None => write!(f, "{}", self.id),
        }
    }
}
