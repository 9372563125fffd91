//! The command line.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, value_parser};
use ipnet::IpNet;
use shader_bench_collector::{PublicUrl, Settings};

/// Collects shader-bench records from many devices, and shows their aggregates.
///
/// With no command, it serves the page at / and takes records at POST /records.
#[derive(Parser)]
#[command(name = "bench-collector", version)]
pub struct Options {
    /// The SQLite database (required). Serving creates it and its folder if need be
    #[arg(long, value_name = "FILE", global = true)]
    pub db: Option<PathBuf>,

    #[command(flatten)]
    pub serving: Serving,

    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Args)]
pub struct Serving {
    /// Where to listen, in plain HTTP. Port 0 picks a free one
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,

    /// A reverse proxy whose X-Forwarded-For counts, as an address or a range. May be repeated
    #[arg(long, value_name = "IP[/BITS]", value_parser = range)]
    trusted_proxy: Vec<IpNet>,

    /// Behind a proxy, the address that readers use, for the commands that the page shows
    #[arg(long, value_name = "URL")]
    public_url: Option<PublicUrl>,

    /// Posts that one address may make in an hour
    #[arg(long, value_name = "N", default_value_t = Settings::HOURLY_LIMIT)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    hourly_limit: u32,

    /// The largest body that is taken
    #[arg(long, value_name = "MIB", default_value_t = Settings::MAX_BODY_MIB)]
    #[arg(value_parser = value_parser!(u32).range(1..=512))]
    max_body_mib: u32,

    /// The size at which the database takes no more records
    #[arg(long, value_name = "MIB", default_value_t = Settings::MAX_DATABASE_MIB)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_db_mib: u32,
}

/// These work on the database file, whether or not a server has it open.
#[derive(Subcommand)]
pub enum Command {
    /// Print each record's id, day of arrival, number of cases and adapter
    List,
    /// Print raw submissions as JSON, one a line
    Export {
        /// Default: all
        #[arg(value_name = "ID")]
        ids: Vec<String>,
    },
    /// Delete records
    Delete {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
    },
}

impl Serving {
    pub fn settings(&self) -> Settings {
        Settings {
            max_body_bytes: (self.max_body_mib as usize) << 20,
            max_database_bytes: u64::from(self.max_db_mib) << 20,
            hourly_limit: self.hourly_limit,
            trusted_proxies: self.trusted_proxy.clone(),
            public_url: self.public_url.clone(),
            ..Settings::default()
        }
    }
}

fn range(text: &str) -> Result<IpNet, &'static str> {
    let single = |_| text.parse().map(|address: IpAddr| address.to_canonical().into());
    text.parse().or_else(single).map_err(|_| "give an address or a range, such as 10.0.0.0/8")
}
