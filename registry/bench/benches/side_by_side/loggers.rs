//! Each logger, tuned as its documentation advises and run in a process of its own.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use jarvis_registry::Registry;

use crate::catalogs::WITH_7;
use crate::log_events::{SECRETS, text_event, tracing_event};
use crate::log_job::Job;
use crate::timing::per_call;

pub const CHILD: &str = "child";
pub const OURS: &str = "jarvis-registry";

const FILE_BYTES: u64 = 6 << 20;
/// With this many files, rotation never deletes a line.
const FILES: usize = 100;
/// The size of our batches, which each peer gets as its buffer.
const BUFFER: usize = 256 << 10;

pub fn child(arguments: &[String]) {
    let (logger, folder) = (arguments[0].as_str(), Path::new(&arguments[1]));
    let job @ Job { events, first, count, .. } = Job::from_arguments(&arguments[2..]);
    let file = folder.join("bench.log");
    let buffered = || BufWriter::with_capacity(BUFFER, File::create(&file).unwrap());
    // Some peers only write and rotate, so they get each finished line in one call. A failed write
    // is ignored here, and is counted later as a lost line.
    let write_lines = |writer: &mut dyn Write| {
        for request in first..first + count {
            let text = text_event!(format, events, request);
            let _ = writer.write_all(format!("2026-01-02T03:04:05.678Z INFO  {text}\n").as_bytes());
        }
        let _ = writer.flush();
    };
    let filtered =
        || println!("{}", per_call(count as u32, || tracing::debug!(first, "filtered out")));

    match logger {
        OURS => {
            let logs = start_ours(folder);
            job.run(|request| tracing_event(events, request), || logs.flush().unwrap());
        }
        "ours-filtered" => {
            let _logs = start_ours(folder);
            filtered();
        }
        "tracing-filtered" => {
            tracing_subscriber::fmt().init();
            filtered();
        }
        "tracing-appender" => {
            let (writer, guard) = tracing_appender::non_blocking::NonBlockingBuilder::default()
                .lossy(false)
                .finish(buffered());
            tracing_subscriber::fmt()
                .with_ansi(false)
                .with_target(false)
                .with_writer(writer)
                .init();
            job.run(|request| tracing_event(events, request), || drop(guard));
        }
        "spdlog-rs" => {
            use spdlog::formatter::{PatternFormatter, pattern};
            use spdlog::sink::{RotatingFileSink, RotationPolicy};
            let sink = RotatingFileSink::builder()
                .base_path(file)
                .rotation_policy(RotationPolicy::FileSize(FILE_BYTES))
                .max_files(FILES)
                .capacity(BUFFER)
                .formatter(PatternFormatter::new(pattern!(
                    "{date}T{time}.{millisecond}Z {level}  {payload}{eol}"
                )));
            let logger = spdlog::Logger::builder().sink(sink.build_arc().unwrap()).build().unwrap();
            macro_rules! info {
                ($($arguments:tt)*) => { spdlog::info!(logger: logger, $($arguments)*) };
            }
            job.run(|request| text_event!(info, events, request), || logger.flush());
        }
        "inqjet" => {
            let guard = inqjet::InqJetBuilder::default()
                .with_writer(buffered())
                .with_log_level(inqjet::LevelFilter::Info)
                .with_buffer_size(1 << 20)
                .with_color_mode(inqjet::ColorMode::Never)
                .build()
                .unwrap();
            job.run(|request| text_event!(inqjet::info, events, request), || drop(guard));
        }
        "flexi_logger" => {
            use flexi_logger::{Cleanup, Criterion, FileSpec, Logger, Naming, WriteMode};
            // Its asynchronous mode has no buffer, and makes a system call for every line.
            let handle = Logger::with(log::LevelFilter::Info)
                .log_to_file(FileSpec::try_from(file).unwrap())
                .append()
                .use_utc()
                .format(|out, now, record| {
                    write!(out, "{} {:5} {}", now.format_rfc3339(), record.level(), record.args())
                })
                .rotate(Criterion::Size(FILE_BYTES), Naming::Numbers, Cleanup::KeepLogFiles(FILES))
                .write_mode(WriteMode::BufferAndFlushWith(BUFFER, Duration::from_secs(1)))
                .start()
                .unwrap();
            job.run(|request| text_event!(log::info, events, request), || handle.flush());
        }
        "log4rs" => {
            start_log4rs(&file);
            job.run(|request| text_event!(log::info, events, request), || log::logger().flush());
        }
        "rolling-file" => {
            let condition = rolling_file::RollingConditionBasic::new().max_size(FILE_BYTES);
            write_lines(
                &mut rolling_file::BasicRollingFileAppender::new(file, condition, FILES).unwrap(),
            );
        }
        "logroller" => {
            let rotation =
                logroller::Rotation::SizeBased(logroller::RotationSize::Bytes(FILE_BYTES));
            let builder =
                logroller::LogRollerBuilder::new(folder, Path::new("bench.log")).rotation(rotation);
            write_lines(&mut builder.max_keep_files(FILES as u64).build().unwrap());
        }
        "file-rotate" => {
            use file_rotate::{
                ContentLimit, FileRotate, compression::Compression, suffix::AppendCount,
            };
            let limit = ContentLimit::BytesSurpassed(FILE_BYTES as usize);
            write_lines(&mut FileRotate::new(
                file,
                AppendCount::new(FILES),
                limit,
                Compression::None,
                None,
            ));
        }
        other => panic!("no logger is called {other}"),
    }
}

fn start_ours(folder: &Path) -> jarvis_registry::logs::Logs {
    let builder = Registry::builder(&WITH_7).variable("BENCH_HOME", folder);
    let registry = builder.variable("BENCH_LOG_GLOBAL_FILES", FILES.to_string()).build().unwrap();
    SECRETS.iter().for_each(|secret| registry.masker().add_secret(secret));
    registry.start_logs().unwrap()
}

fn start_log4rs(file: &Path) {
    use log4rs::append::rolling_file::RollingFileAppender;
    use log4rs::append::rolling_file::policy::compound::CompoundPolicy;
    use log4rs::append::rolling_file::policy::compound::roll::fixed_window::FixedWindowRoller;
    use log4rs::append::rolling_file::policy::compound::trigger::size::SizeTrigger;
    use log4rs::config::{Appender, Config, Root};

    let roller = FixedWindowRoller::builder()
        .build(&format!("{}.{{}}", file.display()), FILES as u32)
        .unwrap();
    let policy = CompoundPolicy::new(Box::new(SizeTrigger::new(FILE_BYTES)), Box::new(roller));
    let appender = RollingFileAppender::builder().build(file, Box::new(policy)).unwrap();
    let config = Config::builder().appender(Appender::builder().build("file", Box::new(appender)));
    log4rs::init_config(
        config.build(Root::builder().appender("file").build(log::LevelFilter::Info)).unwrap(),
    )
    .unwrap();
}
