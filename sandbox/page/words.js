// The page's own words. The bot's come from the bot.

import { seat } from "./seat.js";

const WORDS = {
  en: {
    private: "Private",
    group: "Group",
    speakingAs: "You are",
    privateTitle: "Inkbot",
    groupTitle: "Studio",
    privateStatus: "bot",
    groupStatus: "Ann (admin), Ben and Inkbot",
    typing: "typing…",
    sending: "sending a file…",
    offline: "The sandbox has stopped",
    simulated: "Telegram is simulated. ",
    realChat: "Words come from your chat model. ",
    standInChat: "Words come from a stand-in, not a model. ",
    realImages: "Pictures come from your image model, and may cost money.",
    standInImages: "Pictures are stand-ins.",
    annHint: "Describe a picture, such as “a crane in the snow”, or send /start.",
    benHint: "Ben is a stranger here, until Ann allows him from her own private chat.",
    groupHint: "Privacy mode is on: the bot hears only commands and replies to it. Try “/draw a crane in the snow”.",
    unheard: "not sent to the bot",
    message: "Message",
    caption: "Caption",
    send: "Send",
    reply: "Reply",
    cancel: "Cancel",
    ok: "OK",
    commands: "Commands",
    attach: "Attach",
    photos: "Photos",
    photo: "Photo",
    document: "File",
    voice: "Voice note",
    copied: "Copied",
    failed: "That did not go through",
  },
  zh: {
    private: "私聊",
    group: "群组",
    speakingAs: "当前身份",
    privateTitle: "Inkbot",
    groupTitle: "画室",
    privateStatus: "机器人",
    groupStatus: "Ann（管理员）、Ben 和 Inkbot",
    typing: "正在输入…",
    sending: "正在发送文件…",
    offline: "沙盒已停止",
    simulated: "Telegram 是模拟的。",
    realChat: "文字来自你的对话模型。",
    standInChat: "文字来自替身程序，并非模型。",
    realImages: "图片来自你的图像模型，可能产生费用。",
    standInImages: "图片仅为示意。",
    annHint: "描述一幅画，例如“雪中的一只鹤”，或发送 /start。",
    benHint: "Ben 在私聊中还是陌生人，需要 Ann 在她的私聊里允许他使用。",
    groupHint: "隐私模式已开启：机器人只收得到命令和对它的回复。试试“/draw 雪中的一只鹤”。",
    unheard: "机器人收不到",
    message: "输入消息",
    caption: "添加说明",
    send: "发送",
    reply: "回复",
    cancel: "取消",
    ok: "好",
    commands: "命令",
    attach: "附件",
    photos: "照片",
    photo: "照片",
    document: "文件",
    voice: "语音",
    copied: "已复制",
    failed: "未能发送",
  },
};

export const words = (key) => WORDS[seat.language][key];

export function translatePage() {
  document.documentElement.lang = seat.language;
  for (const node of document.querySelectorAll("[data-words]")) node.textContent = words(node.dataset.words);
  for (const node of document.querySelectorAll("[data-label]")) node.ariaLabel = words(node.dataset.label);
}
