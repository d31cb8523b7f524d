def test_an_answer_is_kept_charged_and_marked(site, own, finished_run, with_a_key):
    question = {"question": "Does it hold for a<b?"}
    assert "key" in own(finished_run).refusal("questions", json=question)
    run = own(finished_run, with_a_key)
    assert run.do("questions", json=question)["message"] == ""

    (answer,) = run.read("questions")
    assert [number["exploratory"] for number in answer["numbers"]] == [False, True]
    page = run.me.get(f"{run.pages}/questions/").text
    assert "Does it hold for a&lt;b?" in page
    assert '&lt;b&gt;<mark title="Exploratory">7.25†</mark>' in page
    assert site.sql("select spent_usd from web_job where run_id = ?", run.id.replace("-", ""))[0][0] > 0

    run.me.call("DELETE", run.api)
    assert site.sql("select id from web_job where arguments like '%a<b%'") == []
