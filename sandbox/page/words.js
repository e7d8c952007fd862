// The page's own words. The bot's come from the bot.

import { seat } from "./seat.js";

const POSTS = {
  en: `A year on the river

In spring the ferryman tars his boat, and the willows turn green before the hills do.

Summer brings the floods. For a week nobody crosses, and herons stand in the rice fields.

By winter the water is low and clear, and one lantern burns at the landing all night.`,
  zh: `河上的一年

开春，船夫给渡船上桐油。山还没绿，柳先绿了。

夏天涨水，七八天没人过河，只有白鹭立在稻田里。

入冬后水浅而清，渡口的一盏灯笼整夜亮着。`,
};

const WORDS = {
  en: {
    private: "Private",
    group: "Group",
    language: "The app's language",
    speakingAs: "You are",
    privateTitle: "Inkbot",
    groupTitle: "Studio",
    privateStatus: "bot",
    groupStatus: "Ann (admin), Ben and Inkbot",
    typing: "typing…",
    sending: "sending a file…",
    offline: "The sandbox has stopped",
    models: (realChat, realImages) =>
      "Telegram is simulated. " +
      (realChat ? "Prompts come from your chat model. " : "Prompts come from a stand-in. ") +
      (realImages ? "Pictures come from your image model, and may cost money." : "Pictures are stand-ins."),
    toTry: "Things to try",
    nextSuggestions: [
      ["make it vertical"],
      ["go back to the first one"],
      ["/text Still Water"],
      ["/seal 墨"],
      ["Swap two pages of a book", "swap 1 and 2"],
      ["Add a page to it", "end with her asleep"],
    ],
    annHint:
      "Describe a picture, then say what to change. The stand-in knows the guide's phrases, in English and Chinese. " +
      "To keep a picture's look, reply to it with /style.",
    annSuggestions: [
      ["a crane in the snow"],
      ["A scroll with a poem", 'plum blossom, as a hanging scroll, inscribe "独立寒秋" seal "墨"'],
      ["A cover for a post", `/cover ${POSTS.en}`],
      ["Illustrate a blog post", `/illustrate ${POSTS.en}`],
      ["Make a six-page book", "/illustrate A fox who is afraid of snow, in 6 pages"],
      ["Choose the image model", "/model"],
      ["Invite Ben", "/invite"],
      ["What else can it do?", "/help"],
    ],
    benHint: "Ben starts as a stranger. Write to the bot, then switch to Ann to let him in.",
    benSuggestions: [["Start", "/start"], ["a red fox in the reeds"]],
    groupHint: "Here @bot hears only commands and replies. To change a card, tap ↩︎ beside it. Ann can reply to Ben with /deny.",
    groupSuggestions: [["/draw a crane in the snow"], ["Two pictures a day for each member", "/limit 2"], ["What else can it do?", "/help"]],
    newBelow: (count) => `${count} new`,
    below: "Go to the newest message",
    unheard: "not sent to the bot",
    message: "Message",
    caption: "Caption",
    send: "Send",
    reply: "Reply",
    edit: "Edit",
    cancel: "Cancel",
    ok: "OK",
    commands: "Commands",
    attach: "Attach",
    photos: "Photos",
    photo: "Photo",
    document: "File",
    voice: "Voice note",
    noResults: "No pictures of yours match",
    copied: "Copied",
    notCopied: "The browser would not copy it",
    failed: "That did not go through. Is the sandbox still running?",
    notAPicture: "That is not a PNG, JPEG or WebP picture. Send it as a file.",
    tooLarge: "That file is too large for the sandbox",
    tooMany: (most) => `An album holds at most ${most} photos`,
  },
  zh: {
    private: "私聊",
    group: "群组",
    language: "应用语言",
    speakingAs: "当前身份",
    privateTitle: "Inkbot",
    groupTitle: "画室",
    privateStatus: "机器人",
    groupStatus: "Ann（管理员）、Ben 和 Inkbot",
    typing: "正在输入…",
    sending: "正在发送文件…",
    offline: "沙盒已停止",
    models: (realChat, realImages) =>
      "Telegram 是模拟的。" +
      (realChat ? "提示词来自你的对话模型。" : "提示词并非模型所写。") +
      (realImages ? "图片来自你的绘图模型，可能产生费用。" : "图片仅为示意。"),
    toTry: "试试这些",
    nextSuggestions: [
      ["改成竖版"],
      ["还是第一版好"],
      ["/text 静水流深"],
      ["/seal 墨"],
      ["对调绘本的两页", "对调 1 和 2"],
      ["给绘本加一页", "加一页她睡着了"],
    ],
    annHint: "说说你想画什么，再说哪里要改。替身只懂快速上手里的那些话。回复一张图发 /style，可以留下它的画风。",
    annSuggestions: [
      ["雪中的一只鹤"],
      ["题诗盖章", "梅花立轴，题一句“独立寒秋”，盖个章"],
      ["给一篇文章做封面", `/cover ${POSTS.zh}`],
      ["给一篇文章配图", `/illustrate ${POSTS.zh}`],
      ["做一本六页的绘本", "/illustrate 一只怕雪的小狐狸，6 页"],
      ["选择绘图模型", "/model"],
      ["邀请 Ben", "/invite"],
      ["还能做什么？", "/help"],
    ],
    benHint: "Ben 起初没有使用权限。先发一条消息，再切换到 Ann 为他开通。",
    benSuggestions: [["开始", "/start"], ["芦苇丛中的红狐"]],
    groupHint: "在群里，@bot 只收得到命令和对它的回复。想改哪张卡片，就点它旁边的 ↩︎。Ann 可以回复 Ben 发 /deny。",
    groupSuggestions: [["/draw 雪中的一只鹤"], ["每人每天两张", "/limit 2"], ["还能做什么？", "/help"]],
    newBelow: (count) => `${count} 条新消息`,
    below: "回到最新消息",
    unheard: "机器人收不到",
    message: "输入消息",
    caption: "添加说明",
    send: "发送",
    reply: "回复",
    edit: "编辑",
    cancel: "取消",
    ok: "好",
    commands: "命令",
    attach: "附件",
    photos: "照片",
    photo: "照片",
    document: "文件",
    voice: "语音",
    noResults: "没有找到你的图片",
    copied: "已复制",
    notCopied: "浏览器不允许复制",
    failed: "没有发出去，请看看沙盒是否还在运行。",
    notAPicture: "这不是 PNG、JPEG 或 WebP 图片，请改用“文件”发送。",
    tooLarge: "文件太大，沙盒收不下",
    tooMany: (most) => `一次最多发 ${most} 张照片`,
  },
};

// In these languages the page itself stays English, and only offers a first request.
const CRANES = {
  "zh-hant": "雪中的一隻鶴",
  ja: "雪の中の鶴",
  ru: "журавль в снегу",
  es: "una grulla en la nieve",
  "pt-br": "uma garça na neve",
  fa: "یک درنا در برف",
};
for (const [language, crane] of Object.entries(CRANES)) {
  const { annSuggestions, groupSuggestions } = WORDS.en;
  WORDS[language] = {
    ...WORDS.en,
    annSuggestions: annSuggestions.with(0, [crane]),
    groupSuggestions: groupSuggestions.with(0, [`/draw ${crane}`]),
  };
}

export const words = (key) => WORDS[seat.language][key];

export function translatePage() {
  document.documentElement.lang = seat.language;
  for (const node of document.querySelectorAll("[data-words]")) node.textContent = words(node.dataset.words);
  for (const node of document.querySelectorAll("[data-label]")) node.ariaLabel = words(node.dataset.label);
}
