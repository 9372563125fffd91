//! The manual's set-up behind nginx, with only its ports and paths changed.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::process::{Process, command};
use crate::records::record;
use crate::support::*;

const NGINX_BLOCK: &str = "```nginx\n";

/// The page under `docs` that shows the set-up.
fn manual(folder: &Path) -> Option<String> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).find_map(|path| {
        match path.is_dir() {
            true => manual(&path),
            false => fs::read_to_string(path).ok().filter(|page| page.contains(NGINX_BLOCK)),
        }
    })
}

#[track_caller]
fn replaced(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "the manual no longer has `{old}`");
    text.replace(old, new)
}

struct Site {
    nginx: Process,
    _collector: Process,
    folder: TempDir,
}

impl Site {
    fn start(location: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let here = folder.path().to_str().unwrap();
        let page = manual(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs")).unwrap();
        let (before, after) = page.split_once(NGINX_BLOCK).unwrap();

        let line = before.lines().rfind(|line| line.starts_with("bench-collector --db /")).unwrap();
        let mut words = line.split(' ').skip(2);
        let database = PathBuf::from(format!("{here}{}", words.next().unwrap()));
        let collector =
            Process::start(command(&database).args(words).args(["--hourly-limit", "3"]));

        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        fs::write(folder.path().join("fullchain.pem"), made.cert.pem()).unwrap();
        fs::write(folder.path().join("key.pem"), made.signing_key.serialize_pem()).unwrap();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let changes = [
            ("listen 443", &*format!("listen {address}")),
            ("/etc/ssl/collector", here),
            ("http://127.0.0.1:8080", &collector.url),
            ("location / ", &format!("location {location} ")),
        ];
        let shown = after.split_once("```").unwrap().0.to_owned();
        let site = changes.iter().fold(shown, |text, (old, new)| replaced(&text, old, new));
        let spools = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let spools = spools.map(|name| format!("{name}_temp_path spool;")).concat();
        // As in a distribution's nginx.conf, both logs are on unless the site turns them off.
        let whole = format!(
            "daemon off; master_process off; pid nginx.pid; error_log error.log info; events {{}}
             http {{ access_log access.log; {spools} {site} }}"
        );
        fs::write(folder.path().join("nginx.conf"), whole).unwrap();
        let nginx = Command::new("nginx")
            .env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap()))
            .args(["-p", here, "-c", "nginx.conf", "-e", "stderr"])
            .spawn();
        let child = nginx.expect("this test needs `nginx`");
        let mut nginx = Process { url: format!("https://{address}{location}"), child };
        eventually("nginx listens", || {
            assert!(nginx.child.try_wait().unwrap().is_none(), "nginx refused the set-up");
            TcpStream::connect(address).is_ok()
        });
        Self { nginx, _collector: collector, folder }
    }

    /// The status and the body of the answer.
    fn curl(&self, link: &str, arguments: &[&str]) -> (u16, String) {
        let output = Command::new("curl")
            .args(["-sS", "--noproxy", "*", "--cacert", "fullchain.pem", "-w", "%{http_code}"])
            .args(arguments)
            .arg(format!("{}{link}", self.nginx.url))
            .current_dir(&self.folder)
            .output();
        let output = output.expect("this test needs `curl`");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let mut body = String::from_utf8(output.stdout).unwrap();
        (body.split_off(body.len() - 3).parse().unwrap(), body)
    }
}

fn links(page: &str) -> impl Iterator<Item = &str> {
    page.split("href=\"").skip(1).map(|rest| rest.split_once('"').unwrap().0)
}

#[test]
fn a_record_goes_in_over_https_and_every_link_stays_under_the_path() {
    for location in ["/", "/gpu/"] {
        let site = Site::start(location);
        // Past the megabyte that nginx takes by default.
        fs::write(site.folder.path().join("run.json"), record(1, 20, 2048, 0.1).to_json()).unwrap();
        let output = bench_command(&site.folder)
            .args(["submit", "run.json", "--to", &site.nginx.url])
            .env("SSL_CERT_FILE", "fullchain.pem")
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

        let (status, page) = site.curl("", &[]);
        assert!(status == 200 && page.contains("20 slower"), "{page}");
        assert!(links(&page).count() >= 3);
        for link in links(&page) {
            assert!(!link.starts_with('/') && !link.contains(':'), "{link}");
            assert_eq!(site.curl(link, &[]).0, 200, "{link}");
        }
        let (status, missing) = site.curl("no/such", &[]);
        assert_eq!(status, 404);
        assert_eq!(site.curl(&format!("no/{}", links(&missing).next().unwrap()), &[]).1, page);
    }
}

#[test]
fn each_sender_has_a_limit_of_its_own_and_no_log_has_its_address() {
    let site = Site::start("/gpu/");
    let post = |from: &str, claimed: u64| {
        let body = submission(claimed, 1, 0.0).to_json();
        let header = format!("X-Forwarded-For: 198.51.100.{claimed}");
        site.curl("records", &["--interface", from, "-H", &header, "--data-binary", &body]).0
    };
    assert_eq!([1, 2, 3, 4].map(|claimed| post("127.0.0.2", claimed)), [201, 201, 201, 429]);
    assert_eq!(post("127.0.0.3", 4), 201);
    assert!(site.folder.path().join("access.log").exists());
    assert!(!on_disk(site.folder.path(), b"127.0.0.2"));
}
