# Reports the tests of RSpec, Minitest and test-unit, whichever gets loaded. The runners' events.py describes the lines.
# It requires no library, since a gem that is loaded before Bundler can clash with the project's version.
module RemitReporter
  REPORT = ENV["REMIT_REPORT"]
  ROOT = Dir.pwd

  class << self
    attr_reader :started

    def start
      @started = true
      # A test that starts a test runner itself must not add to the report.
      ENV.delete("REMIT_REPORT")
      write(run: "start")
    end

    def test(file, titles, outcome, reason = nil, place = [])
      write(file: file && File.expand_path(file, ROOT), titles: titles, outcome: outcome, reason: reason.to_s, place: place)
    end

    def describe(error)
      "#{error.class}: #{error.message}"
    end

    def write(event)
      # It is opened once, and so before a test can fake the file system.
      @report ||= File.open(REPORT, "ab")
      @report.syswrite("#{json(event)}\n")
    end

    def json(value)
      case value
      when Hash then "{#{value.map { |key, inner| "#{json(key)}:#{json(inner)}" }.join(",")}}"
      when Array then "[#{value.map { |inner| json(inner) }.join(",")}]"
      when Integer then value.to_s
      when nil then "null"
      else %("#{value.to_s.dup.force_encoding("UTF-8").scrub.gsub(/["\\\x00-\x1f]/) { |char| format("\\u%04x", char.ord) }}")
      end
    end

    # Rake stops at the first task that fails, and a later one may hold more tests.
    def tasks_left?
      rake = Rake.application
      named = rake.top_level_tasks.map { |name| rake.lookup(name[/[^\[]*/]) }.compact
      named.flat_map { |task| [task, *task.all_prerequisite_tasks] }.any? { |task| !task.already_invoked }
    rescue RuntimeError
      true
    end

    def died(error)
      if defined?(Rake.application) && Rake.application.top_level_tasks.any?
        write(run: "cut") if tasks_left?
      elsif !started && !error.is_a?(SystemExit)
        places = [*error.message.lines.first(1), *error.backtrace].map { |line| line[/\A(.+?\.rb):\d/, 1] }.compact
        file = places.find { |path| File.expand_path(path, ROOT).start_with?("#{ROOT}/") && !path.include?("/gems/") }
        test(file, [], "fail", describe(error)) if file
        write(run: "cut")
      end
    end
  end

  module RSpecReporter
    def start(count, *)
      @remit_expected = count
      RemitReporter.start if remit_main?
      super
    end

    def example_finished(example)
      remit_record(example) if remit_main?
      super
    end

    def notify_non_example_exception(error, context)
      if remit_main?
        file = context[/while loading (.+\.rb)\./, 1]
        RemitReporter.test(file, file ? [] : [context.lines.first.strip], "fail", RemitReporter.describe(error))
        RemitReporter.write(run: "cut")
      end
      super
    end

    def finish
      RemitReporter.write(run: "end") if remit_main? && examples.size == @remit_expected && !$!
      super
    end

    def fail_fast_limit_met?
      remit_main? ? false : super
    end

    private

    # The project's own specs may make further reporters.
    def remit_main?
      equal?($remit_rspec_reporter ||= self)
    end

    def remit_record(example)
      result = example.execution_result
      # An example with no title gets one from its matcher, which changes with the result.
      title = example.metadata[:description_args].empty? ? "(no title)" : example.description
      titles = [*example.example_group.parent_groups.reverse.map(&:description), title]
      outcome = { passed: "pass", pending: "skip" }.fetch(result.status, "fail")
      reason = result.exception ? RemitReporter.describe(result.exception) : result.pending_message
      place = example.metadata[:scoped_id].split(":").map(&:to_i)
      RemitReporter.test(example.metadata[:rerun_file_path], titles, outcome, reason, place)
    end
  end

  module MinitestReporter
    def start
      @remit_main = !RemitReporter.started
      RemitReporter.start if @remit_main
      super
    end

    def record(result)
      remit_record(result) if @remit_main
      super
    end

    def report
      RemitReporter.write(run: "end") if @remit_main
      super
    end

    private

    def remit_record(result)
      outcome = result.skipped? ? "skip" : result.passed? ? "pass" : "fail"
      reason = result.failure && RemitReporter.describe(result.failure.error)
      # A spec's number moves when another is added above it.
      number = result.name[/\Atest_(\d{4})_/, 1]
      name = number ? result.name.sub("test_#{number}_", "") : result.name
      file = result.source_location.first
      RemitReporter.test(file == "unknown" ? nil : file, [result.klass, name], outcome, reason, [number.to_i])
    end
  end

  module TestUnitMediator
    def run(*)
      return super if RemitReporter.started

      RemitReporter.start
      left = @suite.size
      faults = []
      add_listener(Test::Unit::TestResult::FAULT) { |fault| faults << fault }
      add_listener(Test::Unit::TestCase::FINISHED_OBJECT) do |test|
        remit_record(test, faults.grep_v(Test::Unit::Notification))
        faults.clear
        left -= 1
      end
      super.tap { RemitReporter.write(run: "end") if left <= 0 && faults.empty? }
    end

    private

    def remit_record(test, faults)
      failed = faults.any? { |fault| fault.is_a?(Test::Unit::Failure) || fault.is_a?(Test::Unit::Error) }
      outcome = failed ? "fail" : faults.any? ? "skip" : "pass"
      file = test.class.instance_method(test.method_name).source_location&.first
      RemitReporter.test(file, [test.class.name, test.local_name], outcome, faults.map(&:message).join("; "))
    end
  end

  HOOKS = {
    "RSpec::Core::Reporter" => RSpecReporter,
    "Minitest::CompositeReporter" => MinitestReporter,
    "Test::Unit::UI::TestRunnerMediator" => TestUnitMediator,
  }.freeze

  if REPORT
    name_of = Module.instance_method(:name)
    TracePoint.trace(:end) do |point|
      hook = HOOKS[name_of.bind(point.self).call]
      point.self.prepend(hook) if hook
    end
    at_exit { died($!) if $! }
  end
end
