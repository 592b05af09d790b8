from queue import Queue

from dagster import job


def test_the_ui_is_told_of_each_event_while_the_log_stays_open(instance):
    run, seen = instance.create_run_for_job(job(name="empty")(lambda: None)), Queue()
    instance.report_engine_event("first", run)
    instance.watch_event_logs(run.run_id, None, lambda event, _: seen.put(event.message))
    instance.report_engine_event("second", run)
    assert [seen.get(timeout=30), seen.get(timeout=30)] == ["first", "second"]
