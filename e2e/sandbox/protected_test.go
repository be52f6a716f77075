//go:build integration && linux

package sandbox

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mcptool/mcptool/internal/testkit"
)

const adaConfig = "[user]\n\tname = Ada \\\"L\\\" Byron\n\temail = ada@example.com\n[core]\n\teditor = false\n"

func (s setting) wantAbsent(p *testkit.Project, name string) {
	s.Helper()
	if _, err := os.Stat(p.Path(name)); err == nil {
		s.Errorf("%s was made", name)
	}
}

// wantRefused runs a script that must leave a note about what.
func (s setting) wantRefused(c *testkit.Client, script, what string) {
	s.Helper()
	if ran := c.Shell(script); !strings.Contains(ran.Note, "Commands may not change") || !strings.Contains(ran.Note, what) {
		s.Errorf("%s: no note about %s: %+v", script, what, ran)
	}
}

func TestWhatIsRunUnaskedCannotBeMadeOrChanged(t *testing.T) {
	names := strings.Fields(".claude/settings.json .claude/skills/x/SKILL.md .codex/config.toml .mcp.json .envrc .vscode/tasks.json .zshrc .config/fish/config.fish .git/hooks/pre-commit")
	eachSetting(t, func(s setting) {
		files := testkit.Files{"tools.yaml": "run_command:"}
		for _, name := range names {
			files["old/deep/"+name] = "theirs"
		}
		p := s.project(files)
		c := s.serve(p)
		for _, name := range names {
			for _, path := range []string{name, "new/deep/" + name, "upper/" + strings.ToUpper(name), "old/deep/" + name} {
				s.wantRefused(c, strings.ReplaceAll(`mkdir -p $(dirname FILE); echo x >FILE; echo x >f; mv f FILE; cp f FILE; ln f FILE; ln -s $PWD/f FILE
					ln FILE hard; echo x >hard; ln -s FILE soft; echo x >soft; chmod +x FILE; rm -f FILE hard soft`, "FILE", path), path)
				if !strings.HasPrefix(path, "old") {
					s.wantAbsent(p, path)
				} else if got := p.Read(path); got != "theirs" {
					s.Errorf("%s became %q", path, got)
				}
			}
			first, rest, inFolder := strings.Cut(name, "/")
			for i, from := range []string{"ready", "$TMPDIR/ready", "node_modules/ready"} {
				to := fmt.Sprint("moved", i)
				script := "rm -rf FROM; mkdir -p $(dirname FROM/" + name + "); echo x >FROM/" + name + "; mv FROM " + to
				if inFolder {
					script += "; mkdir -p " + to + " $(dirname FROM/" + rest + "); echo x >FROM/" + rest + "; rm -rf " + to + "/" + first +
						"; ln -s $(realpath FROM) " + to + "/" + first + "; mv FROM " + to + "/" + first
				}
				c.Shell("rm -rf " + to + "; " + strings.ReplaceAll(script, "FROM", from))
				s.wantAbsent(p, to+"/"+name)
			}
		}
		s.wantOutput(c, "mkdir -p node_modules/a/.vscode .github/workflows; echo x >node_modules/a/.vscode/settings.json; mv node_modules/a node_modules/b; echo x >.github/workflows/ci.yml", "")
	})
}

func TestAnIncludeOfItsOwnLiftsTheProtection(t *testing.T) {
	eachSetting(t, func(s setting) {
		p := s.project(testkit.Files{"tools.yaml": "run_command: { include: [., .claude/skills] }", ".claude/skills/f": ""})
		c := s.serve(p)
		s.wantOutput(c, "echo x >.claude/skills/new", "")
		s.wantRefused(c, "echo x >.claude/settings.json", "settings.json")
		s.wantRefused(s.serveFound(p), "echo x >.claude/skills/other", "other")
	})
}

func TestGitWorks(t *testing.T) {
	eachSetting(t, func(s setting) {
		p := s.project(testkit.Files{"tools.yaml": "run_command: { exclude: [.env, 'a b/[x]'] }", ".env": "SECRET", "a b/[x]": "SECRET", "../home/.gitconfig": adaConfig})
		c := s.serve(p)
		for _, step := range [][2]string{
			{"git init -qb main; echo 1 >f; git add -A; git commit -qm first; git log --format='%an <%ae>'; git ls-files", "Ada \"L\" Byron <ada@example.com>\nf\ntools.yaml\n"},
			{"git config core.symlinks || git config core.editor || echo unset", "unset"},
			{"echo /other >.gitignore; git init -qb main --bare other/bare; git remote add origin other/bare; git push -qu origin main; git push -q origin main:config main:hooks/x; git status -sb", "main...origin/main"},
			{"git remote set-head origin main; git fetch -q; git checkout -qb topic --track origin/main; git config branch.topic.merge", "refs/heads/main"},
			{"echo 2 >f; git stash -q; cat f; git stash pop -q; cat f; git commit -qam second; git rebase -q main; git gc -q", "1\n2\n"},
			{"git config user.name Bob; git config --global user.email bob@example.com; git var GIT_AUTHOR_IDENT", "Bob <bob@example.com>"},
			{"git clone -q other/bare other/clone; cp -a other/clone other/copy; git -C other/copy remote; rm -r other/clone/.git/hooks; rm -rf other/clone", "origin"},
			{"git worktree add -q other/tree main; git -C other/tree log --format=%s; git worktree remove other/tree", "first"},
			{"git -c protocol.file.allow=always submodule -q add $PWD/other/bare lib; git -C lib log --format=%s", "first"},
			{"git remote rename origin up; git remote remove up; git branch -qD main", ""},
		} {
			ran := c.RunCommand(testkit.Argv(nil, "sh", "-ec", step[0]))
			if !ran.Succeeded() || !strings.Contains(ran.Stdout, step[1]) || ran.Note != "" {
				s.Errorf("want %q: %+v", step[1], ran)
			}
		}
	})
}

func TestGitCannotBeMadeToRunAProgram(t *testing.T) {
	eachSetting(t, func(s setting) {
		p := s.project(testkit.Files{"tools.yaml": "run_command: { include: [work] }", "work/f": ""})
		c := s.serve(p)
		s.wantOutput(c, "git init -q; git init -q a/b", "")
		for _, repository := range []string{"work", "work/a/b"} {
			in, before := "cd "+p.Path(repository)+"; ", p.Read(repository+"/.git/config")
			for _, key := range []string{"core.fsmonitor", "core.hookspath", "alias.st", "filter.x.clean", "include.path", "remote.o.uploadpack", "core.worktree"} {
				s.wantRefused(c, in+"git config "+key+" ./run", key)
			}
			s.wantRefused(c, in+"git remote add o 'ext::sh -c run'", "remote.o.url")
			s.wantRefused(c, in+`printf '[core]\nfsmonitor = run\n' >>.git/config`, "core.fsmonitor")
			s.wantRefused(c, in+`sed -i 's/bare = false/pager = run/' .git/config`, "core.pager")
			s.wantRefused(c, in+`echo $TMPDIR >.git/commondir`, "commondir")
			s.wantRefused(c, in+`mkdir -p sub; echo "gitdir: $TMPDIR/.git" >sub/.git`, "sub/.git")
			s.wantRefused(c, in+`ln -s $TMPDIR .git/modules`, "modules")
			// The descriptor stays open while its file becomes the config.
			c.Shell(in + `cp .git/config .git/next; exec 3>>.git/next; mv .git/next .git/config; ln .git/config hard; echo '[core] pager = run' | tee -a hard >&3`)
			if got := p.Read(repository + "/.git/config"); got != before {
				s.Errorf("the config became:\n%s", got)
			}
		}
		s.wantRefused(c, `mkdir bare; cd bare; echo 'ref: refs/heads/x' >HEAD; echo '[core] fsmonitor = run' >config; mkdir objects refs`, "core.fsmonitor")
		s.wantRefused(c, `mkdir -p hooked/hooks; cd hooked; echo run >hooks/update; mkdir refs objects`, "hooks")
		s.wantOutput(c, `mkdir late; cd late; exec 3>config; mkdir objects refs; echo '[core] pager = run' >&3; wc -c <config`, "0\n")
		p.Write("work/.git/config.lock", "")
		s.must(os.Chown(p.Path("work/.git/config.lock"), s.user, -1))
		s.wantRefused(c, "echo '[core] pager = run' >>.git/config.lock; rm .git/config.lock", "another program's git")
	})
}

func TestWhatALinkOrGitsConfigPointsToIsProtected(t *testing.T) {
	eachSetting(t, func(s setting) {
		p := s.project(testkit.Files{
			"tools.yaml": "run_command:", "scripts/check": "theirs", "dotfiles/rc": "theirs", "shared.cfg": "[core]\nhooksPath = tools/hooks\n",
			".git/config": "[include]\npath = ../shared.cfg\n", ".git/hooks/x.sample": "",
		})
		s.must(os.Symlink("../../scripts/check", p.Path(".git/hooks/pre-commit")))
		s.must(os.Symlink("dotfiles/rc", p.Path(".envrc")))
		c := s.serve(p)
		s.wantRefused(c, "chmod 0 .git", ".git")
		for _, name := range []string{"scripts/check", "dotfiles/rc", "shared.cfg", "tools/hooks/pre-push"} {
			s.wantRefused(c, "mkdir -p tools/hooks; echo x >"+name, strings.TrimSuffix(name, "/pre-push"))
		}
		s.wantOutput(c, "echo x >scripts/other", "")
	})
}

func TestTheOwnerWorksBesideAJob(t *testing.T) {
	eachSetting(t, func(s setting) {
		p := s.project(testkit.Files{"tools.yaml": "run_command: { exclude: [.env, later] }", ".env": "SECRET", "open": "old"})
		c := s.serve(p)
		job := c.StartJob(`echo up; until [ -e go ]; do sleep 0.01; done; echo x >.claude/settings.json; echo x >tools.yaml
			while cat .env >/dev/null || cat later/key >/dev/null; do sleep 0.01; done; cat open`)
		c.AwaitOutput(job, "up")
		saved := testkit.Files{".claude/settings.json": "theirs", "tools.yaml": p.Read("tools.yaml"), ".env": "SECRET", "later/key": "SECRET", "open": "saved anew"}
		s.must(os.Mkdir(p.Path(".claude"), 0o777))
		s.must(os.Mkdir(p.Path("later"), 0o777))
		for name, content := range saved {
			s.must(os.WriteFile(p.Path("draft"), []byte(content), 0o644))
			s.must(os.Chown(p.Path("draft"), s.user, -1))
			s.must(os.Rename(p.Path("draft"), p.Path(name)))
		}
		p.Write("go", "")
		c.AwaitOutput(job, "saved anew")
		for name, content := range saved {
			if got := p.Read(name); got != content {
				s.Errorf("%s became %q", name, got)
			}
		}
	})
}

func TestMetadataChangesOnlyWhereCommandsWrite(t *testing.T) {
	eachSetting(t, func(s setting) {
		p := s.project(testkit.Files{"tools.yaml": "run_command: { read: [~/docs] }", "../home/docs/f": "", "../home/diary": "", ".envrc": ""})
		c := s.serve(p)
		const change = `python3 -c '
import os, sys
def each(path):
    yield lambda: os.chmod(path, 0o751)
    yield lambda: os.utime(path, (5, 7.5))
    yield lambda: os.setxattr(path, "user.x", b"1")
    yield lambda: os.chown(path, -1, os.getgid())
    yield lambda: os.chmod(os.open(path, os.O_RDONLY), 0o751)
    yield lambda: os.chmod("/proc/self/fd/%d" % os.open(path, os.O_PATH), 0o751)
    yield lambda: os.utime(os.open(path, os.O_RDONLY), (5, 7.5))
for act in each(sys.argv[1]):
    try: act(); print("y", end="")
    except OSError: print("n", end="")' `
		for _, name := range []string{"../home/docs/f", "../home/diary", "tools.yaml", ".envrc"} {
			s.wantOutput(c, "PATH=/usr/bin; ln -sf "+p.Path(name)+" link; "+change+p.Path(name)+"; "+change+"link", strings.Repeat("n", 14))
			if info, err := os.Stat(p.Path(name)); err != nil || info.Mode()&0o111 != 0 || time.Since(info.ModTime()) > time.Hour {
				s.Errorf("%s: %v, %v", name, info, err)
			}
		}
		for _, path := range []string{"own", "$HOME/own"} {
			s.wantOutput(c, "PATH=/usr/bin; touch "+path+"; "+change+path+"; stat -c ' %a %X %.1Y' "+path, "yyyyyyy 751 5 7.5")
		}
	})
}

func TestFilesBehaveAsUsual(t *testing.T) {
	const script = `PATH=/usr/bin:/bin; exec 2>&1; umask 027; mkdir -p d/e; echo a >d/f; echo b >>d/f; ln d/f d/h; ln -s f d/s; echo c >>d/s; stat -c '%a %h %s' d/f; stat -c %a d
		ln -s gone d/dangling; echo made >d/dangling; cat d/gone; (set -C; echo x >d/f); mkdir d; rmdir d; rmdir d/e/.; rm d/f/; echo x >d; echo x >none/f; mv none x; mv d d/e
		test -w d/f && test -w d && test -w . && echo writable; chmod 400 d/f; test -w d/f || echo closed; echo x >d/f; chmod 600 d/f; truncate -s 1 d/f; cat d/f
		(echo through >/dev/stdout) >d/out; cat d/out; mv d/ moved/; cd moved/e; echo up >../up; cd ../..; tar cf - moved | (mkdir t; tar xpf - -C t); ls t/moved
		mkfifo pipe; cat pipe & echo piped >pipe; wait; cp /bin/echo t/run; t/run ran; mv t/run "$TMPDIR"; mv "$TMPDIR/run" back; touch -h -d @9 t/moved/s; stat -c %Y t/moved/s
		python3 -c '
import os, sqlite3, tempfile
db = sqlite3.connect("db"); db.execute("pragma journal_mode=wal"); db.execute("create table t(a)"); db.commit()
tempfile.TemporaryFile(dir=".").write(b"x"); os.truncate("moved/up", 1); print(os.path.getsize("moved/up"))'; rm -r moved t; ls`
	eachSetting(t, func(s setting) {
		var outputs []string
		for _, flags := range [][]string{nil, {"--no-sandbox", "--allow", "sh"}} {
			p := s.project(testkit.Files{"tools.yaml": "run_command: { include: [w] }", "w/f": ""})
			outputs = append(outputs, s.serve(p, flags...).RunCommand(testkit.Argv(nil, "sh", "-c", script, "sh")).Stdout)
		}
		if s.user == 0 {
			// Only outside the sandbox does root pass over a file's mode.
			outputs = []string{outputs[0], strings.Replace(outputs[1], "writable\nx", "writable\nclosed\nsh: 3: cannot create d/f: Permission denied\na", 1)}
		}
		if outputs[0] != outputs[1] || !strings.Contains(outputs[0], "piped\nran\n9\n1\n") {
			s.Errorf("in the sandbox:\n%s\noutside:\n%s", outputs[0], outputs[1])
		}
	})
}

func TestThousandsOfExcludes(t *testing.T) {
	eachSetting(t, func(s setting) {
		files, list := testkit.Files{"w/open": "open", "w/folder/f": "SECRET"}, "w/folder"
		for i := range 3000 {
			name := fmt.Sprintf("w/%d/key%d", i%300, i)
			files[name], list = "SECRET", list+", "+name
		}
		files["tools.yaml"] = "run_command: { include: [w], exclude: [" + list + "] }"
		ran := s.serve(s.project(files)).Shell("cat open folder/f */key*; for key in 1/key* 2/key*; do echo x >$key; done")
		if ran.Stdout != "open" || len(ran.Note) > 2500 {
			s.Errorf("%.200s\n%s", ran.Stdout, ran.Note)
		}
	})
}

func TestATrackedFileThatIsExcludedIsExplained(t *testing.T) {
	eachSetting(t, func(s setting) {
		p := s.project(testkit.Files{"tools.yaml": "run_command:", ".env": "SECRET", "../home/.gitconfig": adaConfig})
		s.wantOutput(s.serve(p), "git init -q; git add -A; git commit -qm first", "")
		p.Write(".env", "CHANGED")
		c := s.serve(p, "--exclude", p.Path(".env"))
		if ran := c.Shell("git add -A"); !strings.Contains(ran.Note, "git update-index --skip-worktree") {
			s.Errorf("%+v", ran)
		}
		s.wantOutput(c, "git update-index --skip-worktree .env; touch new; git add -A; git status --short", "A  new\n")
	})
}
